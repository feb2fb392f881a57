# With -gsplit-dwarf the types and variables are in a file of their own, where gdb finds them.
set -e
cat > a.c <<'X'
struct pair { int left, right; } origin = {3, 4};
__attribute__((noinline)) int area(struct pair *corner) {
    return corner->left * corner->right;
}
int main(void) { return area(&origin) != 12; }
X
$CC -g -gsplit-dwarf -c a.c
test -f a.dwo; test -z "$(grep -a corner a.o)"
$CC a.o -o a && ./a
gdb -nx -batch -ex 'break area' -ex run -ex 'print *corner' a 2>&1 | tee log
grep -qF '$1 = {left = 3, right = 4}' log
