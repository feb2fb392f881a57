// Strict floating point: each operation rounds as the mode says, and raises its exceptions and no others.
#include <fenv.h>

#include "check.h"

#pragma STDC FENV_ACCESS ON

typedef struct { unsigned char bytes[4][16]; int raised[4]; } outcomes;
typedef float pair __attribute__((vector_size(8)));

// `long double` has ten bytes that count.
#define IN_EACH_MODE(...)                                                                 \
    ({                                                                                    \
        outcomes all = {0};                                                               \
        for (int mode = 0; mode < 4; mode++) {                                            \
            __builtin_set_flt_rounds(mode);                                               \
            feclearexcept(FE_ALL_EXCEPT);                                                 \
            __auto_type value = (__VA_ARGS__);                                            \
            all.raised[mode] = fetestexcept(FE_ALL_EXCEPT) | __builtin_flt_rounds() << 8; \
            memcpy(all.bytes[mode], &value, sizeof value < 10 ? sizeof value : 10);       \
        }                                                                                 \
        fesetround(FE_TONEAREST);                                                         \
        all;                                                                              \
    })
#define STRICT(type, source, ...) CHECK(type, source, IN_EACH_MODE(__VA_ARGS__))

#define FLOATS(type, source, as, suffix)                                                                             \
    STRICT(type, source, (as)a / 3 + b) STRICT(type, source, (as)a * b - c) STRICT(type, source, (as)a - a)          \
    STRICT(type, source, (as)1 / 3) STRICT(type, source, ((void)((as)1 / 0), 0)) STRICT(type, source, (as)a * 1)     \
    STRICT(type, source, (as)a < __builtin_nan("")) STRICT(type, source, (as)a == __builtin_nan(""))                 \
    STRICT(type, source, __builtin_isless((as)a, __builtin_nan(""))) STRICT(type, source, (as)a >= b ? a : c)        \
    STRICT(type, source, (int)((as)a * 5)) STRICT(type, source, (unsigned long)((as)a * a))                          \
    STRICT(type, source, (unsigned long)((as)a * a * 0x1p54 + 0x1p63)) STRICT(type, source, (float)((as)a / 3))      \
    STRICT(type, source, __builtin_sqrt##suffix((as)a * a + 1)) STRICT(type, source, __builtin_rint##suffix(a))      \
    STRICT(type, source, __builtin_nearbyint##suffix(a)) STRICT(type, source, __builtin_floor##suffix(a))            \
    STRICT(type, source, __builtin_lrint##suffix(a)) STRICT(type, source, __builtin_fma##suffix(a, b, c))            \
    STRICT(uint64_t, bits, (as)a) STRICT(uint64_t, bits, (as)(a & 1)) STRICT(int64_t, bits, (as)a)                   \
    STRICT(uint32_t, bits, (as)a)
FLOATS(float, floats, float, f) FLOATS(double, doubles, double, ) FLOATS(double, doubles, long double, l)

STRICT(pair, floats, a * b + c)
