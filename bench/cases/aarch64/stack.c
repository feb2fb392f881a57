// qemu lets the stack pointer be misaligned, and a real processor does not.
// RUN: for flags in -fomit-frame-pointer -fstack-clash-protection '-fstack-protector-all -mbranch-protection=standard'; do $CC $flags $S -o a && $RUN ./a || exit 1; done
#include <assert.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#define APART __attribute__((noinline))
#define CHECK_STACK() ({ long sp; __asm__ volatile("mov %0, sp" : "=r"(sp)); assert(sp % 16 == 0); })

APART static void touch(void *memory, long size, long align) {
    CHECK_STACK();
    assert((long)memory % align == 0);
    memset(memory, 1, size);
}

#define FRAME(size, align) APART static double frame_##size(long kept, double also_kept) { \
    _Alignas(align) char bytes[size]; CHECK_STACK(); touch(bytes, size, align); return bytes[size - 1] + kept + also_kept; }
FRAME(1, 1) FRAME(250, 8) FRAME(500, 64) FRAME(1030, 16) FRAME(5000, 4096) FRAME(70001, 1) FRAME(3000000, 32)

APART static long many(int count, ...) {
    va_list list;
    long sum = 0;
    CHECK_STACK();
    va_start(list, count);
    while (count--) sum += va_arg(list, int), sum += va_arg(list, double);
    va_end(list);
    return sum;
}

APART static long growing(int size) {
    long sum = 0;
    for (int round = 1; round < 4; round++) {
        char bytes[size * round];
        touch(__builtin_alloca_with_align(size, 1024), size, 128);
        touch(bytes, sizeof bytes, 1);
        sum += bytes[0] + many(9, 1, 1., 1, 1., 1, 1., 1, 1., 1, 1., 1, 1., 1, 1., 1, 1., 1, 1.);
    }
    return sum;
}

static jmp_buf place;
APART static void leap(void) { longjmp(place, 1); }
APART static void *caller(void) { return __builtin_return_address(0); }

int main(void) {
    double (*frames[])(long, double) = {frame_1, frame_250, frame_500, frame_1030, frame_5000, frame_70001, frame_3000000};
    for (volatile int at = 0; at < 7; at++) assert(frames[at](at, 0.5) == at + 1.5);
    assert(growing(3) == 57 && growing(9001) == 57);
    if (!setjmp(place)) leap();
    assert((unsigned long)((char *)caller() - (char *)main) < 4096);
}
