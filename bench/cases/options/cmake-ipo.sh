# CMake finds the archiver that CMAKE_INTERPROCEDURAL_OPTIMIZATION needs.
set -e
printf 'cmake_minimum_required(VERSION 3.13)\nproject(p C)\nset(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)\nadd_library(g STATIC g.c)\nadd_executable(a a.c)\ntarget_link_libraries(a g)\n' > CMakeLists.txt
echo 'int g(void){return 0;}' > g.c; echo 'int g(void);int main(){return g();}' > a.c
cmake -B o . ; cmake --build o; o/a
