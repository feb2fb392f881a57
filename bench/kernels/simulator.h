/* What PTX that has been translated to C needs. Every register is 64 bits wide, and every address space is the host's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "launch.h"

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32, b32;
typedef uint64_t u64, b64, pred;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

static u64 heddle_range_[4];
static _Alignas(128) u8 heddle_local_[1 << 16];
static u64 ntid[3], nctaid[3], ctaid[3];

static inline float as_f32(u64 bits) { float number; memcpy(&number, &bits, 4); return number; }
static inline double as_f64(u64 bits) { double number; memcpy(&number, &bits, 8); return number; }
static inline u64 of_f32(float number) { u32 bits; memcpy(&bits, &number, 4); return bits; }
static inline u64 of_f64(double number) { u64 bits; memcpy(&bits, &number, 8); return bits; }

/* A GPU faults on an address that is not a multiple of the size. */
static inline char *aligned(u64 address, u64 size) {
    if (address % size != 0)
        abort();
    return (char *)address;
}

static inline u64 load(const char *from, u64 size) { u64 bits = 0; memcpy(&bits, from, size); return bits; }
static inline void store(char *to, u64 size, u64 bits) { memcpy(to, &bits, size); }

/* A kernel runs one thread from where it stopped, and returns whether that has come to a barrier. */
typedef int stepper(void *thread, const u64 *tid, void *const *args);

/* `locals` has a bit for each argument that points to local memory. It is given the host's address of some. */
static void simulate(stepper *step, size_t size, const heddle_range *range, void *const *args, int count, u64 locals) {
    u64 offsets[64], threads = 1, groups = 1;
    void *places[64];
    for (int i = 0; i < count; i++) {
        offsets[i] = locals >> i & 1 ? ARG(u64, i) - (u64)heddle_local_ : 0;
        places[i] = locals >> i & 1 ? &offsets[i] : args[i];
    }
    for (int axis = 0; axis < 3; axis++) {
        heddle_range_[axis] = range->offset[axis];
        threads *= ntid[axis] = range->local[axis];
        groups *= nctaid[axis] = range->global[axis] / range->local[axis];
    }
    heddle_range_[3] = range->dimensions;
    char *states = aligned_alloc(256, (threads * size + 255) / 256 * 256);
    for (u64 group = 0; group < groups; group++) {
        ctaid[0] = group % nctaid[0], ctaid[1] = group / nctaid[0] % nctaid[1], ctaid[2] = group / nctaid[0] / nctaid[1];
        memset(states, 0, threads * size);
        for (int waiting = 1; waiting;) {
            waiting = 0;
            for (u64 thread = 0; thread < threads; thread++) {
                u64 tid[] = {thread % ntid[0], thread / ntid[0] % ntid[1], thread / ntid[0] / ntid[1]};
                waiting |= step(states + thread * size, tid, places);
            }
        }
    }
    free(states);
}
