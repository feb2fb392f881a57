# A function that promises to keep scratch registers (no_caller_saved_registers, a static preserve_most) keeps them for
# a caller that clang built.
cat > hook.c <<'END'
volatile long seen[6];
#define BODY { long a = seen[0], b = seen[1], c = seen[2], d = seen[3], e = seen[4], f = seen[5]; \
  seen[0] = f + 1; seen[1] = e + 1; seen[2] = d + 1; seen[3] = c + 1; seen[4] = b + 1; seen[5] = a + 1; }
__attribute__((no_caller_saved_registers, target("general-regs-only"))) void hook(void) BODY
__attribute__((preserve_most)) static void slow(void) BODY
void (__attribute__((preserve_most)) *slow_path)(void) = slow;
END
cat > use.c <<'END'
#include <stdio.h>
__attribute__((no_caller_saved_registers)) void hook(void);
extern void (__attribute__((preserve_most)) *slow_path)(void);
#define DIGITS a * 100000 + b * 10000 + c * 1000 + d * 100 + e * 10 + f
#define KEEP __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f))
__attribute__((noinline)) long one(long a, long b, long c, long d, long e, long f) { KEEP; hook(); KEEP; return DIGITS; }
__attribute__((noinline)) long two(long a, long b, long c, long d, long e, long f) { KEEP; slow_path(); KEEP; return DIGITS; }
int main(void) {
  long x = one(1, 2, 3, 4, 5, 6), y = two(1, 2, 3, 4, 5, 6);
  printf("no_caller_saved_registers %ld, preserve_most %ld\n", x, y);
  return (x != 123456) + 2 * (y != 123456);
}
END
$CC -c hook.c || exit 1
$CLANG -O2 use.c hook.o -o t && ./t
