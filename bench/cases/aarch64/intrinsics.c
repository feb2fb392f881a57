// RUN: F=-march=armv8.4-a+crypto+sha3+dotprod; $CC $F $S -o a && $CLANG --target=aarch64-linux-gnu $F $S -o b && $RUN ./a >a.txt && $RUN ./b | diff - a.txt
#include <arm_acle.h>
#include <arm_neon.h>
#include <stdio.h>
#include <string.h>

static unsigned char bytes[3][64], out[64];
static float floats[3][4];
static double doubles[3][2];

__attribute__((noinline)) static void show(const char *name, const void *result, int size) {
    printf("%s ", name);
    for (int at = 0; at < size; at++) printf("%02x", ((const unsigned char *)result)[at]);
    puts("");
}

#define SHOW(call) { __typeof__(call) result = call; show(#call, &result, sizeof result); }
#define STORE(call) { memset(out, 0, 64); call; show(#call, out, 64); }
#define IN(n) (void *)bytes[n]
// Three operands of each width, for one type of lane.
#define WITH(t, from) __auto_type a = vld1q_##t((void *)from[0]); __auto_type b = vld1q_##t((void *)from[1]); \
    __auto_type c = vld1q_##t((void *)from[2]); __auto_type x = vget_low_##t(a); __auto_type y = vget_high_##t(b);
#define BOTH(op, t) SHOW(op##q_##t(a, b)) SHOW(op##_##t(x, y))
#define UNARY(op, t) SHOW(op##q_##t(a)) SHOW(op##_##t(y))
#define ANY(t) BOTH(vadd, t) BOTH(vceq, t) BOTH(vcgt, t) BOTH(vcle, t) UNARY(vaddv, t) SHOW(vpaddq_##t(a, b)) SHOW(vzip2q_##t(a, b)) \
    SHOW(vuzp1q_##t(a, b)) SHOW(vtrn2q_##t(a, b)) SHOW(vextq_##t(a, b, 1)) SHOW(vdupq_laneq_##t(a, 1)) SHOW(vcombine_##t(x, y)) \
    SHOW(vbslq_##t(vcgtq_##t(a, c), b, c)) SHOW(vld2q_##t(IN(0))) SHOW(vld3_##t(IN(1))) SHOW(vld1q_##t##_x4(IN(2))) SHOW(vld4q_dup_##t(IN(0))) \
    SHOW(vld2q_lane_##t(IN(1), vld2q_##t(IN(0)), 1)) STORE(vst4q_##t((void *)out, vld1q_##t##_x4(IN(0)))) \
    STORE(vst2_##t((void *)out, vld1_##t##_x2(IN(1)))) STORE(vst3q_lane_##t((void *)out, vld3q_##t(IN(2)), 1))
#define SMALL(t) BOTH(vmul, t) BOTH(vmax, t) BOTH(vmin, t) BOTH(vabd, t) BOTH(vpmax, t) UNARY(vmaxv, t) UNARY(vminv, t) UNARY(vrev64, t)
#define INTEGER(t, s) ANY(t) BOTH(vqadd, t) BOTH(vqsub, t) BOTH(vtst, t) BOTH(vbic, t) SHOW(vshlq_##t(a, vld1q_##s(IN(1)) >> 5)) \
    SHOW(vqrshlq_##t(a, vld1q_##s(IN(2)) % 7)) SHOW(vrshrq_n_##t(a, 3)) SHOW(vsra_n_##t(x, y, 2)) SHOW(vsliq_n_##t(a, b, 3)) \
    SHOW(vsri_n_##t(x, y, 5)) SHOW(vqshlq_n_##t(a, 2)) SHOW(veor3q_##t(a, b, c))
#define NARROW(t, wide) SMALL(t) BOTH(vhadd, t) BOTH(vrhadd, t) UNARY(vclz, t) UNARY(vpaddl, t) UNARY(vaddlv, t) SHOW(vmlsq_##t(a, b, c)) \
    __auto_type w = vmull_##t(x, y); SHOW(w) SHOW(vmlal_high_##t(w, a, b)) SHOW(vsubl_##t(x, y)) SHOW(vaddw_high_##t(w, c)) \
    SHOW(vabal_##t(w, x, y)) SHOW(vpadalq_##t(w, c)) SHOW(vshll_n_##t(y, 3)) SHOW(vqmovn_##wide(w)) SHOW(vmovn_high_##wide(x, w)) \
    SHOW(vshrn_n_##wide(w, 4)) SHOW(vqrshrn_n_##wide(w, 6)) SHOW(vraddhn_##wide(w, w))
#define FLOAT(t, s) ANY(t) BOTH(vmul, t) BOTH(vdiv, t) BOTH(vmax, t) BOTH(vminnm, t) BOTH(vabd, t) BOTH(vrecps, t) BOTH(vcage, t) \
    UNARY(vrecpe, t) UNARY(vrndn, t) UNARY(vrndm, t) UNARY(vneg, t) SHOW(vmaxvq_##t(a)) SHOW(vfmaq_##t(a, b, c)) \
    SHOW(vfmsq_laneq_##t(a, b, c, 1)) SHOW(vcvtq_##s##_##t(a)) SHOW(vcvtnq_##s##_##t(b)) SHOW(vrsqrteq_##t(vabsq_##t(a)))

static void bytes_only(void) {
    WITH(u8, bytes)
    SHOW(vcntq_u8(a)) SHOW(vrbit_u8(x)) SHOW(vqtbl1q_u8(a, b >> 3)) SHOW(vqtbl3_u8(vld3q_u8(IN(0)), y >> 2)) SHOW(vtbl1_u8(x, y >> 4))
    SHOW(vqtbx1q_u8(c, a, b >> 3)) SHOW(vqtbx4q_u8(c, vld4q_u8(IN(1)), b >> 1)) SHOW(vaesmcq_u8(vaeseq_u8(a, b)))
    SHOW(vaesimcq_u8(vaesdq_u8(a, b))) SHOW(vmull_p8((poly8x8_t)x, (poly8x8_t)y)) SHOW(vdotq_u32((uint32x4_t)a, b, c))
}

static void hashes(void) {
    WITH(u32, bytes)
    uint64x2_t d = (uint64x2_t)a, e = (uint64x2_t)b, f = (uint64x2_t)c;
    SHOW(vsha1cq_u32(a, vsha1h_u32(y[1]), b)) SHOW(vsha1su1q_u32(vsha1su0q_u32(a, b, c), b)) SHOW(vsha256hq_u32(a, b, c))
    SHOW(vsha256h2q_u32(a, b, c)) SHOW(vsha256su1q_u32(vsha256su0q_u32(a, b), b, c)) SHOW(vsha512hq_u64(d, e, f))
    SHOW(vxarq_u64(d, e, 9)) SHOW(vrax1q_u64(d, e)) SHOW(vmull_p64(d[0], e[1])) SHOW(__crc32b(x[0], y[0])) SHOW(__crc32cd(x[1], d[1]))
    SHOW(__crc32w(0, y[1])) SHOW(__rbit(x[0])) SHOW(vqadds_s32(x[0], y[0])) SHOW(vqdmulhq_s32((int32x4_t)a, (int32x4_t)b))
    SHOW(vqmovun_s32((int32x4_t)a >> 14)) SHOW(vqshluq_n_s32((int32x4_t)a >> 2, 3)) SHOW(vcvt_f16_f32(vld1q_f32(floats[0])))
    SHOW(vcvt_f64_f32(vld1_f32(floats[1]))) SHOW(vcvtq_f32_u32(a)) SHOW(vcvtns_s32_f32(floats[2][1]))
    __dmb(11), __isb(15), __yield(), __pld(bytes);
}

#define TEST(t, from, ...) static void test_##t(void) { WITH(t, from) __VA_ARGS__ }
TEST(s8, bytes, INTEGER(s8, s8) NARROW(s8, s16))
TEST(u8, bytes, INTEGER(u8, s8) NARROW(u8, u16))
TEST(s16, bytes, INTEGER(s16, s16) NARROW(s16, s32))
TEST(u32, bytes, INTEGER(u32, s32) NARROW(u32, u64))
TEST(s32, bytes, SMALL(s32) UNARY(vaddv, s32) UNARY(vaddlv, s32) UNARY(vqabs, s32))
TEST(f32, floats, FLOAT(f32, s32) UNARY(vminv, f32))
#undef UNARY
#define UNARY(op, t) SHOW(op##q_##t(a))
TEST(u64, bytes, INTEGER(u64, s64))
TEST(f64, doubles, FLOAT(f64, s64))

int main(void) {
    unsigned state = 1;
    for (int round = 0; round < 3; round++) {
        for (int at = 0; at < 3 * 64; at++) bytes[at / 64][at % 64] = (state = state * 1664525 + 1013904223) >> 24;
        for (int at = 0; at < 12; at++) doubles[at / 4][at % 2] = floats[at / 4][at % 4] = (signed char)bytes[0][at] / 8.f + 0.0625f;
        test_s8(), test_u8(), test_s16(), test_u32(), test_s32(), test_f32(), test_u64(), test_f64(), bytes_only(), hashes();
    }
}
