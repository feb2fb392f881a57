# -fsanitize=cfi, which needs -flto, builds a working program.
set -e
echo 'struct A{virtual int f(){return 0;}}; int main(){A*volatile a=new A;return a->f();}' > a.cc
$CXX -O2 -flto -fsanitize=cfi-vcall -fvisibility=hidden a.cc -o a; ./a
