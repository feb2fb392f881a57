# The options that need -flto work, and so does a link that is given bitcode.
echo 'int seven(void) { return 7; }' > s.c
echo 'int seven(void); int main(void) { return seven() != 7; }' > m.c
echo 'struct A { virtual int f() { return 0; } }; int main() { A a, *p = &a; return p->f(); }' > v.cpp
bad=0
$CLANG -O2 -flto -c s.c -o bitcode.o || exit 1
$CC -flto m.c bitcode.o -o a && ./a || { echo "FAILED: link with a bitcode object"; bad=1; }
$CXX -flto -fwhole-program-vtables v.cpp -o b && ./b || { echo "FAILED: -fwhole-program-vtables"; bad=1; }
$CC -Werror -flto=auto -ffat-lto-objects -c s.c || { echo "FAILED: -ffat-lto-objects -Werror"; bad=1; }
$CC -Werror -flto=thin -fsplit-lto-unit -c s.c || { echo "FAILED: -fsplit-lto-unit -Werror"; bad=1; }
exit $bad
