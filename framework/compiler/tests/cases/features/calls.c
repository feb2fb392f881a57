// Built twice, once with CALLER defined. Either half must get on with the other compiler's.
#include <immintrin.h>

// More vectors than there are registers for.
#define MANY __m256d a, int n, __m256d b, __m128d c, double d, __m256d e, __m256d f, __m256d g, __m256d h, __m256d i, __m256d j
__m256d many(MANY);
__m256d relay(__m256d (*callee)(__m256d), __m256d kept);
__m256d forward(__m256d (*callee)(__m256d), __m256d value);
#define WINDOWS __attribute__((ms_abi))
#define NONE __attribute__((preserve_none))
WINDOWS double windows(int a, double b, long c, float d, long e, double f, double (*callee)(double));
NONE long count(long left, long sum, double step, long a, long b, long c, long d, long e, long (*callee)(long));
__attribute__((no_caller_saved_registers, target("no-avx"))) void quietly(long (*callee)(long));
__attribute__((preserve_most)) long rarely(long (*callee)(long), long value);
__attribute__((preserve_all)) void unseen(long (*callee)(long));

#ifdef CALLER
static double halve(double value) {
    __asm__ volatile("xorps %%xmm6, %%xmm6; xorps %%xmm15, %%xmm15; xor %%esi, %%esi; xor %%edi, %%edi" ::: "xmm6", "xmm15", "rsi", "rdi");
    return value / 2;
}
static long negate(long value) {
    __asm__ volatile("xor %%esi, %%esi; xor %%ecx, %%ecx; xor %%r11d, %%r11d" ::: "rsi", "rcx", "r11");
    return -value;
}

static long wreck(long value) {
    __asm__ volatile("vzeroall; xor %%edx, %%edx; xor %%r8d, %%r8d; xor %%r9d, %%r9d; xor %%r10d, %%r10d" ::: "rdx", "r8", "r9", "r10",
                     "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",
                     "xmm13", "xmm14", "xmm15");
    return negate(value);
}

// Each value lives across the call, in a register if the convention allows.
static int conventions(void) {
    volatile long number = 7;
    volatile double fraction = 1.5;
    long a = number, b = number * 2, c = number * 3, d = number * 4, e = number * 5, f = number * 6, g = number * 7;
    double x = fraction;
    if (windows(1, 2, 3, 4, 5, 6, halve) != 20 || count(3000000, 0, 2, 1, 2, 3, 4, 5, negate) != -6000015) return 1;
    quietly(negate);
    __m256d wide = {fraction, 2, 3, fraction};
    long h = number + 1, i = number + 2, j = number + 3, k = number + 4;
    __asm__ volatile("" : "+x"(wide), "+r"(h), "+r"(i), "+r"(j), "+r"(k));
    unseen(wreck);
    __asm__ volatile("" : "+x"(wide));
    if (wide[3] != 1.5 || rarely(wreck, 4) != -3 || h + i + j + k != 38) return 1;
    return a + b + c + d + e + f + g != 196 || x != 1.5;
}

static __m256d twice(__m256d value) { return value + value; }

int main(void) {
    volatile double one = 1;
    __m256d v = {one, 2, 3, 4};
    __m256d all = many(v, 3, v * 2, (__m128d){5, 7}, 0.5, v * 3, v * 4, v * 5, v * 6, v * 7, v * 8);
    __m256d relayed = relay(twice, v), forwarded = forward(twice, v);
    for (int at = 0; at < 4; at++)
        if (all[at] != v[at] * 85 + 7.5 || relayed[at] != v[at] * 3 || forwarded[at] != v[at] * 2) return 1;
    return conventions();
}
#else
WINDOWS double windows(int a, double b, long c, float d, long e, double f, double (*callee)(double)) {
    return callee(b) + a + c + d + e + f;
}
NONE long count(long left, long sum, double step, long a, long b, long c, long d, long e, long (*callee)(long)) {
    if (left == 0) return callee(sum + a + b + c + d + e);
    __attribute__((musttail)) return count(left - 1, sum + (long)step, step, b, c, d, e, a, callee);
}
__attribute__((no_caller_saved_registers, target("no-avx"))) void quietly(long (*callee)(long)) { callee(1); }
__attribute__((preserve_most)) long rarely(long (*callee)(long), long value) { return callee(value) + 1; }
__attribute__((preserve_all)) void unseen(long (*callee)(long)) { callee(1); }
__m256d many(MANY) { return a * (double)n + b + c[1] + d + e + f + g + h + i * 2 + j * 6; }
__m256d relay(__m256d (*callee)(__m256d), __m256d kept) { return callee(kept) + kept; }
__attribute__((zero_call_used_regs("all"))) __m256d forward(__m256d (*callee)(__m256d), __m256d value) {
    return callee(value);
}
#endif
