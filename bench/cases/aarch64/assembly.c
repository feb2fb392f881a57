#include <arm_neon.h>
#include <assert.h>

long counter = 40;
__attribute__((used)) static long twice(long x) { return 2 * x; }

static long write_nothing(void) {
    register long number __asm__("x8") = 64, first __asm__("x0") = 1, second __asm__("x1") = 0, third __asm__("x2") = 0;
    __asm__ volatile("svc #0" : "+r"(first) : "r"(number), "r"(second), "r"(third) : "memory");
    return first;
}

static int is_odd(unsigned x) {
    __asm__ goto("tbnz %w0, #0, %l1" : : "r"(x) : : odd);
    return 0;
odd:
    return 1;
}

__attribute__((naked, noinline)) static long seven(void) { __asm__("mov x0, #7\n ret"); }

int main(void) {
    long old, scratch, low, high, is_less;
    int failed;
    __asm__ volatile("1: ldaxr %0, %3\n add %1, %0, %4\n stlxr %w2, %1, %3\n cbnz %w2, 1b // Again."
                     : "=&r"(old), "=&r"(scratch), "=&r"(failed), "+Q"(counter) : "I"(2) : "memory");
    assert(old == 40 && counter == 42);

    __asm__("adds %0, %x2, %x4; adc %1, %x3, %x5" : "=&r"(low), "=r"(high) : "r"(-1L), "r"(old), "r"(2L), "rZ"(0L) : "cc");
    assert(low == 1 && high == 41);
    __asm__("cmp %1, %2" : "=@cclt"(is_less) : "r"(low), "r"(high));
    assert(is_less);

    __asm__(".rept 3\n add %0, %0, %0\n .endr\n .inst 0xd503201f" : "+r"(low));
    __asm__("adrp %0, %1; ldr %0, [%0, :lo12:%1]" : "=r"(high) : "S"(&counter) : "memory");
    assert(low == 8 && high == 42);
    __asm__("mov x0, %1; bl twice; mov %0, x0" : "=r"(low) : "r"(high) : "x0", "x8", "x9", "x16", "x30", "memory");
    register long spare __asm__("x16") = 5;
    __asm__("add x16, x16, #1" : "+r"(spare));
    assert(low == 84 && spare == 6);

    double root;
    int16x8_t lanes = {1, 2, 3, 4, 5, 6, 7, 8};
    __asm__("fsqrt %d0, %d1" : "=w"(root) : "w"(6.25));
    __asm__("mul %0.8h, %0.8h, %1.h[2]" : "+w"(lanes) : "x"(lanes) : "v8", "v9");
    assert(root == 2.5 && lanes[7] == 24);

    __asm__("add %0, %0, #1" : "+r"(root));
    __asm__("cnt %0.8b, %0.8b" : "+w"(high));
    __asm__("add %w0, %w0, #2" : "+rm"(failed));
    assert(root == 0x1.4000000000001p1 && high == 3 && failed == 2);

    __asm__("mrs %0, tpidr_el0" : "=r"(low));
    assert(low == (long)__builtin_thread_pointer() && write_nothing() == 0 && is_odd(3) && !is_odd(4) && seven() == 7);
}
