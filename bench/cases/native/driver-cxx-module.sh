# A C++ module unit builds, and its object comes from the same back end as a plain file's.
echo 'export module shapes; export int area(int w) { return w * w; }' > shapes.cppm
echo 'import shapes; int main() { return area(3) != 9; }' > use.cpp
$CXX -std=c++20 -fmodule-output=shapes.pcm -c shapes.cppm -o shapes.o || exit 1
$CXX -std=c++20 -fmodule-file=shapes=shapes.pcm -c use.cpp && $CXX use.o shapes.o -o t && ./t || exit 1
by_llvm() { readelf -SW "$1" | grep -c llvm_addrsig; }
[ "$(by_llvm shapes.o)" = "$(by_llvm use.o)" ] || { echo "shapes.o came from LLVM, use.o did not"; exit 2; }
