// RUN: for march in armv8-a armv8.1-a; do $CC -march=$march $S -pthread -latomic -o a && $RUN ./a || exit 1; done
#include <assert.h>
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 20000 };
static unsigned char byte;
static short least = 5;
static unsigned most, flips = 0xffffffff;
static double sum;
static __int128 wide;

static void *work(void *number) {
    for (int round = 0; round < ROUNDS; round++) {
        __atomic_fetch_sub(&byte, 3, __ATOMIC_RELAXED);
        __atomic_fetch_min(&least, -round, __ATOMIC_ACQUIRE);
        __atomic_fetch_max(&most, 0x7fffff00u + round, __ATOMIC_RELEASE);
        __atomic_fetch_nand(&flips, 0xffffffff, __ATOMIC_ACQ_REL);
        __atomic_fetch_add(&sum, 0.5, __ATOMIC_SEQ_CST);
        __atomic_fetch_add(&wide, (__int128)3 << 62, __ATOMIC_SEQ_CST);
    }
    return number;
}

int main(void) {
    pthread_t threads[THREADS];
    for (int at = 0; at < THREADS; at++) assert(pthread_create(&threads[at], 0, work, 0) == 0);
    for (int at = 0; at < THREADS; at++) assert(pthread_join(threads[at], 0) == 0);
    assert(byte == (unsigned char)(-3 * THREADS * ROUNDS) && least == 1 - ROUNDS && most == 0x7fffff00u + ROUNDS - 1);
    assert(flips == 0xffffffff && sum == THREADS * ROUNDS / 2);
    assert(__atomic_load_n(&wide, __ATOMIC_ACQUIRE) == ((__int128)3 << 62) * THREADS * ROUNDS);
}
