// Ordinary operations that have instructions beyond the baseline, on scalars and on vectors of `BYTES` bytes.
#include "check.h"

#define VECTOR(name, lane) typedef lane name __attribute__((vector_size(BYTES)));
VECTOR(i8, int8_t) VECTOR(i16, int16_t) VECTOR(i32, int32_t) VECTOR(i64, int64_t) VECTOR(f32, float)
VECTOR(u8, uint8_t) VECTOR(u16, uint16_t) VECTOR(u32, uint32_t) VECTOR(u64, uint64_t) VECTOR(f64, double)
#define TOP(vector) (8 * sizeof vector[0] - 1)
#define AS(lane, vector) \
    __builtin_convertvector(vector, lane __attribute__((ext_vector_type(sizeof vector / sizeof vector[0]))))

#define ANY(type, source)                                                                              \
    CHECK(type, source, __builtin_elementwise_min(a, b)) CHECK(type, source, (a < b) & (b != c))       \
    CHECK(type, source, a >= c) CHECK(type, source, (a[1] = b[BYTES / sizeof b[0] - 1], a))            \
    CHECK(type, source, in.bits[0][0] & 1 ? a : c) CHECK(type, source, a[in.bits[1][0] % (BYTES / 8)]) \
    CHECK(type, source, a * b - c[1])
#define INTEGER(type)                                                                                        \
    ANY(type, bits) CHECK(type, bits, __builtin_elementwise_max(a, b) ^ ~c) CHECK(type, bits, a >> 3)        \
    CHECK(type, bits, a >> (b & TOP(a))) CHECK(type, bits, a >> (b[0] & 7)) CHECK(type, bits, a / 7)         \
    CHECK(type, bits, __builtin_reduce_xor(a)) CHECK(type, bits, AS(int8_t, a))                              \
    CHECK(type, bits, __builtin_elementwise_add_sat(a, b))
#define SIGNED(type) INTEGER(type) CHECK(type, bits, __builtin_elementwise_abs(a | 1))
#define UNSIGNED(type) INTEGER(type) CHECK(type, bits, a << (b & TOP(a))) CHECK(type, bits, a << 5 | a >> (TOP(a) - 4))
#define FLOAT(type, source)                                                                                      \
    ANY(type, source) CHECK(type, source, -a / (b * b + 1)) CHECK(type, source, __builtin_elementwise_floor(a))  \
    CHECK(type, source, __builtin_elementwise_fma(a, b, -c)) CHECK(type, source, __builtin_elementwise_rint(a))  \
    CHECK(type, source, __builtin_elementwise_sqrt(a * a)) CHECK(type, source, AS(int32_t, a))                   \
    CHECK(type, source, AS(float, a)) CHECK(type, source, AS(double, a))
SIGNED(i8) SIGNED(i16) SIGNED(i32) SIGNED(i64) UNSIGNED(u8) UNSIGNED(u16) UNSIGNED(u32) UNSIGNED(u64)
FLOAT(f32, floats) FLOAT(f64, doubles)
CHECK(i64, bits, AS(int32_t, a)) CHECK(i32, bits, AS(int16_t, a)) CHECK(i16, bits, AS(int32_t, (a < b)))
CHECK(i8, bits, ({ struct { char at[BYTES + 21]; } copy; a += b; memcpy(&copy, in.bits[1] + a[0] % 2 + 1, sizeof copy); copy; }))
CHECK(i8, bits, AS(int16_t, a)) CHECK(u8, bits, AS(int32_t, a) * AS(int32_t, b)) CHECK(i16, bits, AS(float, a))
CHECK(i16, bits, AS(int32_t, a) * AS(int32_t, b)) CHECK(i32, bits, AS(int64_t, a) * AS(int64_t, b))
CHECK(u32, bits, AS(int64_t, a) * AS(int64_t, b)) CHECK(i32, bits, AS(double, a)) CHECK(u32, bits, AS(float, a))

#if BYTES == 32
CHECK(i32, bits, __builtin_shufflevector(a, b, 7, 0, 3, 3, 1, 6, 2, 4))
CHECK(i32, bits, __builtin_shufflevector(a, b, 1, 8, 3, 10, 5, 12, 7, 14))
CHECK(i32, bits, __builtin_shufflevector(a, b, 0, 15, 9, 2, 4, 4, 11, 1))
CHECK(i64, bits, __builtin_shufflevector(a, b, 6, 7, 0, 1)) CHECK(i64, bits, __builtin_shufflevector(a, b, 3, 2, 1, 0))
CHECK(i16, bits, __builtin_shufflevector(a, b, 3, 17, 0, 22, 5, 5, 16, 1, 11, 25, 8, 30, 13, 13, 24, 9))
CHECK(i8, bits, __builtin_shufflevector(a, b, 9, 3, 40, 0, 31, 17, 63, 5, 5, 1, 33, 2, 20, 50, 8, 7))

#define SCALAR(type, bits_in_it)                                                                       \
    CHECK(type, bits, __builtin_popcountg(a)) CHECK(type, bits, __builtin_clzg(a, bits_in_it))         \
    CHECK(type, bits, __builtin_ctzg(a, bits_in_it)) CHECK(type, bits, __builtin_clzg((type)(a | 1)) ^ 31) \
    CHECK(type, bits, (uint64_t)(type)(a << (b & 7))) CHECK(type, bits, a >> b % bits_in_it)           \
    CHECK(type, bits, (int64_t)a >> (b & 63)) CHECK(type, bits, (int32_t)a >> (b & 31))                \
    CHECK(type, bits, ~a & b) CHECK(type, bits, a & (a - 1)) CHECK(type, bits, -a & a)
SCALAR(uint8_t, 8) SCALAR(uint16_t, 16) SCALAR(uint32_t, 32) SCALAR(uint64_t, 64)
#define ROUNDED(name) CHECK(float, floats, __builtin_##name##f(a)) CHECK(double, doubles, __builtin_##name(a))
ROUNDED(floor) ROUNDED(ceil) ROUNDED(trunc) ROUNDED(rint) ROUNDED(nearbyint) ROUNDED(roundeven) ROUNDED(round)
CHECK(float, floats, __builtin_fmaf(-a, b, c)) CHECK(double, doubles, __builtin_fma(a, -a, -c))
CHECK(float, floats, (float)((_Float16)a)) CHECK(double, doubles, a < b ? c : __builtin_copysign(a, b))

// Loops for the vectoriser.
#define LOOP(type, source, ...)                                            \
    CHECK(type, source, ({                                                 \
        struct { type at[128 / sizeof a]; } r = {0};                       \
        type *x = (type *)in.source[0], *y = (type *)in.source[1];         \
        for (unsigned i = 0, n = 128 / sizeof a - in.bits[2][0] % 3; i < n; i++) __VA_ARGS__; \
        r;                                                                 \
    }))
LOOP(float, floats, r.at[i] = x[i] < y[i] ? x[i] + a : y[i]) LOOP(double, doubles, r.at[i] = __builtin_floor(x[i]) * b)
LOOP(uint8_t, bits, r.at[i] = (x[i] * y[i] + a) >> 8) LOOP(uint32_t, bits, r.at[0] += x[i] << (y[i] & 31))
LOOP(int16_t, bits, r.at[i] = x[i] > y[i] ? x[i] >> (a & 7) : i) LOOP(uint64_t, bits, r.at[i] = x[i] > b ? y[i] : a)

// Masked accesses.
typedef _Bool mask __attribute__((ext_vector_type(8)));
typedef int32_t lanes __attribute__((ext_vector_type(8)));
#define ON __builtin_convertvector(c < 0, mask)
#define STORED(store) ({ store; *(i32 *)in.bits[0]; })
CHECK(lanes, bits, __builtin_masked_load(ON, (int32_t *)in.bits[1], a))
CHECK(lanes, bits, __builtin_masked_expand_load(ON, (int32_t *)in.bits[1], a))
CHECK(lanes, bits, __builtin_masked_gather(ON, b & 15, (int32_t *)in.bits[1], a))
CHECK(lanes, bits, STORED(__builtin_masked_store(ON, b, (int32_t *)in.bits[0])))
CHECK(lanes, bits, STORED(__builtin_masked_compress_store(ON, b, (int32_t *)in.bits[0])))
CHECK(lanes, bits, STORED(__builtin_masked_scatter(ON, a & 7, b, (int32_t *)in.bits[0])))
#endif
