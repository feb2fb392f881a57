# Clang's bitcode joins the merge. What Heddle cannot take of it goes to LLVM, and the rest by its ordinary code.
set -e
echo 'int full(int), thin(int); int ours(int x) { return x + 1; } int main(void) { return full(1) + thin(1) != 10; }' > main.c
echo 'int ours(int); int full(int x) { return 2 * ours(x); }' > full.c
echo 'int ours(int); int thin(int x) { return 3 * ours(x); }' > thin.c
$CLANG -O2 -flto -c full.c; $CLANG -O2 -g -flto=thin -c thin.c; llvm-ar-22 rcs libthin.a thin.o
$CC main.c full.o libthin.a -o a; ./a; test -z "$(nm a | grep -E 'T (ours|full|thin)')"
$CLANG -O2 -flto -mretpoline -c full.c
if $CC main.c full.o thin.o -o b 2> log; then exit 1; fi; grep -q retpoline log
HEDDLE_FLAGS= $CC main.c full.o thin.o -o b 2> log; ./b; grep -q 'warning: .*retpoline' log
