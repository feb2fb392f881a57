/* The sample kernels as scalar C or, with -DISPC, their ports to ISPC. `kernels.h` has their text. */
#include "scalar.h"

#ifdef ISPC
void i_mandel(int, int *, int, int), i_collatz(int, uint *, uint);
void i_ray(int, void *, void *, int, int), i_nbody(int, void *, void *, int);
#define RUN(name, ...) i_##name(range->global[0], __VA_ARGS__)
#else
typedef float float4 __attribute__((ext_vector_type(4)));
#define FIFTH(a, b, c, d, e, ...) e
#define float4_of(...) FIFTH(__VA_ARGS__, ((float4){__VA_ARGS__}), , , ((float4)(__VA_ARGS__)))
#define sqrt __builtin_sqrtf
#define global
#include "kernels.h"
#undef global
#define RUN(name, ...) EACH_ITEM name(item, __VA_ARGS__)

/* The same tree of sums, cut by hand at the barriers. */
LAUNCHER(reduce) {
    for (uint64_t group = 0; group < range->global[0] / 64; group++) {
        uint sums[64];
        for (uint item = 0; item < 64; item++)
            sums[item] = ARG(uint *, 1)[64 * group + item];
        for (uint step = 32; step > 0; step >>= 1)
            for (uint item = 0; item < step; item++)
                sums[item] += sums[item + step];
        ARG(uint *, 0)[group] = sums[0];
    }
}
#endif

LAUNCHER(mandel) {
    int *out = ARG(int *, 0), width = ARG(int, 1), steps = ARG(int, 2);
    RUN(mandel, out, width, steps);
}

LAUNCHER(collatz) {
    uint *out = ARG(uint *, 0), cap = ARG(uint, 1);
    RUN(collatz, out, cap);
}

LAUNCHER(ray) {
    void *out = ARG(void *, 0), *spheres = ARG(void *, 1);
    int count = ARG(int, 2), width = ARG(int, 3);
    RUN(ray, out, spheres, count, width);
}

LAUNCHER(nbody) {
    void *out = ARG(void *, 0), *positions = ARG(void *, 1);
    int count = ARG(int, 2);
    RUN(nbody, out, positions, count);
}
