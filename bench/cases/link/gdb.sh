# gdb shows a frame that was inlined from another file, and tells the files' own variables apart.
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
gdb -nx -batch -ex 'break stop' -ex run -ex bt -ex up -ex 'info frame' -ex "print 'scale.c'::level" -ex "print 'main.c'::level" a > log 2>&1
grep -q '^#1 .*scale .* at .*scale.c:4' log; grep -q '^#2 .*main .* at .*main.c:4' log; grep -q 'inlined into frame 2' log
grep -q '^$1 = 21' log; grep -q '^$2 = 1' log
# A header's function has other variables in each file that includes it.
cat > twice.h <<'E'
__attribute__((noinline)) static int work(int count) {
    volatile TYPE NAME = count;
    return NAME;
}
E
echo '#include "twice.h"
int other(int); int main(int count, char **words) { return work(count) + other(count + 1) != 3; }' > one.c
echo '#include "twice.h"
int other(int count) { return work(count); }' > two.c
$CC -g -DTYPE=int -DNAME=first -c one.c; $CC -g -DTYPE=double -DNAME=second -c two.c; $CC one.o two.o -o b
gdb -nx -batch -ex 'break twice.h:3' -ex run -ex 'info locals' -ex continue -ex 'info locals' b > log 2>&1
test "$(grep -E '^(first|second) = ' log | xargs)" = 'first = 1 second = 2'
