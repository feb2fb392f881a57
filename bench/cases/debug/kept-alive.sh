# Under -Og a variable can be seen after its last use.
set -e
cat > a.c <<'X'
volatile int source = 20;
__attribute__((noinline)) int stop(int x) { return source = x; }
int main(void) {
    int early = source + 1;
    double half = early / 2.0;
    stop(half);
    return stop(0);
}
X
$CC -Og -g a.c -o a
gdb -nx -batch -ex 'break a.c:7' -ex run -ex 'print early' -ex 'print half' a 2>&1 | tee log
grep -qF '$1 = 21' log; grep -qF '$2 = 10.5' log
