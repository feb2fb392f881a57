# `tbz` reaches 32 KiB; `cbz`, `b.cond` and `adr` reach 1 MiB.
set -e
cat >far.c <<'C'
#define GAP(words) __asm__ volatile(".rept " #words "\n nop\n .endr")
__attribute__((noinline)) static int far(long x) {
    void *volatile onward = x == 5 ? &&five : &&other;
    int steps = 0;
    if (x & 8) { GAP(9000); steps += 1; }
    if (x) { GAP(270000); steps += 2; }
    for (volatile int round = 0; round < 2; round++) { GAP(270000); steps += 4; }
    goto *onward;
five:
    return steps + 100;
other:
    return steps;
}
int main(void) { return !(far(0) == 8 && far(5) == 110 && far(8) == 11); }
C
$CC far.c -o a
$RUN ./a
