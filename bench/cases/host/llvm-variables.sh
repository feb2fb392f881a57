# IR that Heddle writes for clang keeps its variables and their types.
set -e
cat > a.c <<'X'
struct tally { int hits; } total = {2};
__attribute__((noinline)) int add(int step) {
    return total.hits += step;
}
int main(int count, char **words) { return add(count + 39) != 42; }
X
$CC -g -S -emit-llvm a.c
$HEDDLE compile a.ll --target llvm -o b.ll
$CLANG -w b.ll -o a
gdb -nx -batch -ex 'break a.c:3' -ex run -ex 'print step' -ex 'print total' a 2>&1 | tee log
grep -qF '$1 = 40' log; grep -qF '$2 = {hits = 2}' log
