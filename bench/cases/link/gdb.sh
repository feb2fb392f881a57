# gdb shows a frame that was inlined from another file.
set -e
cat > main.c <<'E'
static volatile int level = 1;
int scale(int);
int main(int count, char **words) {
    return scale(count + level) != 42;
}
E
cat > scale.c <<'E'
static volatile int level = 21;
__attribute__((noinline)) void stop(void) { __asm__ volatile(""); }
int scale(int x) {
    stop();
    return x * level;
}
E
$CC -O2 -g main.c scale.c -o a; test -z "$(nm a | grep ' scale$')"
llvm-dwarfdump-22 --verify --quiet a
gdb -nx -batch -ex 'break stop' -ex run -ex bt -ex up -ex 'info frame' a > log 2>&1
grep -q '^#1 .*scale .* at .*scale.c:4' log; grep -q '^#2 .*main .* at .*main.c:4' log; grep -q 'inlined into frame 2' log
