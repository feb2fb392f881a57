# qemu checks signatures, and where branches land in a program that is marked for it.
set -e
cat >unwind.cpp <<'C'
static int alive;
struct Guard { Guard() { alive++; } ~Guard() { alive--; } };
__attribute__((noinline)) static double deep(int depth, double kept) {
    if (depth < 0) return kept;
    Guard guard;
    if (depth == 0) throw 7;
    return deep(depth - 1, kept * 2) + kept;
}
int main(int count, char **) {
    double kept = count * 1.5;
    try { deep(5, kept); } catch (int thrown) { return !(thrown == 7 && alive == 0 && kept == deep(-1, 1.5)); }
    return 1;
}
C
for protection in standard pac-ret+leaf; do
    $CXX -mbranch-protection=$protection unwind.cpp -o unwind
    $RUN ./unwind
done
llvm-objdump-22 -d unwind >listing
grep -q paciasp listing

# Without the C library, every object of the program has the mark.
cat >landing.c <<'C'
static int one(int x) { return x + 1; }
static int (*volatile through)(int) = one;
__attribute__((noinline)) static int tail(int x) { return through(x); }
__attribute__((noinline)) static int table(int x) {
    switch (x) { case 0: return tail(1); case 1: return tail(5) * 3; case 2: return 9 - tail(x); case 3: return -tail(2);
                 case 4: return tail(x) << 2; case 5: return ~tail(7); default: return 0; }
}
void _start(void) {
    void *volatile label = &&there;
    int sum = 0;
    goto *label;
there:
    for (volatile int x = 0; x < 7; x++) sum += table(x);
    if (SKIPS) ((int (*)(int))((char *)through + 4))(0);
    register long status __asm__("x0") = sum != 34, number __asm__("x8") = 93;
    __asm__ volatile("svc #0" : : "r"(status), "r"(number));
}
C
$CC -mbranch-protection=standard -DSKIPS=0 -nostdlib -static landing.c -o landing
llvm-readelf-22 -n landing | grep 'BTI, PAC'
$RUN ./landing
$CC -mbranch-protection=standard -DSKIPS=1 -nostdlib -static landing.c -o landing
if $RUN ./landing 2>/dev/null; then exit 1; fi

cat >smash.c <<'C'
#include <string.h>
__attribute__((noinline)) static int fill(long size) { char bytes[16]; memset(bytes, 1, size); return *(volatile char *)bytes; }
int main(int count, char **) { return fill(count * 16 + (count - 1) * 16) != 1; }
C
$CC -w -fstack-protector-strong -fzero-call-used-regs=all smash.c -o smash
$RUN ./smash
$RUN ./smash more 2>&1 | grep 'stack smashing'
