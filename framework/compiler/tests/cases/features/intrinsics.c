// The intrinsics beyond SSE2, as far as the flags allow them.
#include "check.h"

#define I(...) CHECK(__m128i, bits, __VA_ARGS__)
#define S(...) CHECK(__m128, floats, __VA_ARGS__)
#define D(...) CHECK(__m128d, doubles, __VA_ARGS__)
#define U(...) CHECK(uint64_t, bits, __VA_ARGS__)
#ifdef __AVX__
#define WS(...) CHECK(__m256, floats, __VA_ARGS__)
#define WD(...) CHECK(__m256d, doubles, __VA_ARGS__)
#else
#define WS(...)
#define WD(...)
#endif
#ifdef __AVX2__
#define WI(...) CHECK(__m256i, bits, __VA_ARGS__)
#else
#define WI(...)
#endif
// At both widths.
#define INTS(name, ...) I(_mm_##name(__VA_ARGS__)) WI(_mm256_##name(__VA_ARGS__))
#define FLOATS(name, ...) \
    S(_mm_##name##_ps(__VA_ARGS__)) D(_mm_##name##_pd(__VA_ARGS__)) \
    WS(_mm256_##name##_ps(__VA_ARGS__)) WD(_mm256_##name##_pd(__VA_ARGS__))
#define XMM(index) _mm_load_si128((__m128i *)in.bits[index])
#define YMM(index) _mm256_load_si256((__m256i *)in.bits[index])
#define STORED(store) ({ store; *(struct { char bytes[32]; } *)in.bits[0]; })

INTS(hadd_epi16, a, b) INTS(hadd_epi32, a, b) INTS(hadds_epi16, a, b) INTS(hsub_epi16, a, b) INTS(hsub_epi32, a, b)
INTS(hsubs_epi16, a, b) INTS(sign_epi8, a, b) INTS(sign_epi16, a, b) INTS(sign_epi32, a, b) INTS(maddubs_epi16, a, b)
INTS(madd_epi16, a, b) INTS(mulhrs_epi16, a, b) INTS(mulhi_epi16, a, b) INTS(mulhi_epu16, a, b) INTS(mul_epi32, a, b)
INTS(mul_epu32, a, b) INTS(avg_epu8, a, b) INTS(avg_epu16, a, b) INTS(sad_epu8, a, b) INTS(packs_epi16, a, b)
INTS(packs_epi32, a, b) INTS(packus_epi16, a, b) INTS(packus_epi32, a, b) INTS(shuffle_epi8, a, b) INTS(adds_epi8, a, b)
INTS(subs_epu16, a, b) INTS(min_epi8, a, b) INTS(max_epu32, a, b) INTS(unpacklo_epi8, a, b) INTS(unpackhi_epi16, a, b)
INTS(unpackhi_epi32, a, b) INTS(unpacklo_epi64, a, b)
INTS(mpsadbw_epu8, a, b, 45) INTS(alignr_epi8, a, b, 5) INTS(alignr_epi8, a, b, 12) INTS(blend_epi16, a, b, 0x5c)
INTS(blendv_epi8, a, b, c) INTS(blendv_epi8, a, b, a) INTS(shuffle_epi32, a, 0x1b) INTS(shufflehi_epi16, a, 0x4e)
INTS(movemask_epi8, a) INTS(abs_epi8, a)
INTS(slli_epi16, a, 3) INTS(slli_epi16, a, in.bits[1][0] % 70)
INTS(slli_epi32, a, 3) INTS(slli_epi32, a, in.bits[1][0] % 70)
INTS(slli_epi64, a, 3) INTS(slli_epi64, a, in.bits[1][0] % 70)
INTS(srli_epi16, a, 3) INTS(srli_epi16, a, in.bits[1][0] % 70)
INTS(srli_epi32, a, 3) INTS(srli_epi32, a, in.bits[1][0] % 70)
INTS(srli_epi64, a, 3) INTS(srli_epi64, a, in.bits[1][0] % 70)
INTS(srai_epi16, a, 3) INTS(srai_epi16, a, in.bits[1][0] % 70)
INTS(srai_epi32, a, 3) INTS(srai_epi32, a, in.bits[1][0] % 70)
INTS(sll_epi16, a, XMM(1)) INTS(srl_epi32, a, XMM(1)) INTS(sra_epi32, a, XMM(1)) INTS(srl_epi64, a, XMM(1))
INTS(cvtepi8_epi16, XMM(0)) INTS(cvtepu8_epi32, XMM(0)) INTS(cvtepi8_epi64, XMM(0)) INTS(cvtepi16_epi32, XMM(0))
INTS(cvtepu16_epi64, XMM(0)) INTS(cvtepi32_epi64, XMM(0)) INTS(cvtepu32_epi64, XMM(0))
FLOATS(addsub, a, b) FLOATS(hadd, a, b) FLOATS(hsub, a, b) FLOATS(min, a, b) FLOATS(max, a, b) FLOATS(andnot, a, b)
FLOATS(unpacklo, a, b) FLOATS(unpackhi, a, b)
FLOATS(round, a, 0) FLOATS(round, a, 9) FLOATS(blendv, a, b, c) FLOATS(blend, a, b, 2) FLOATS(shuffle, a, b, 2)
FLOATS(movemask, a) S(_mm_dp_ps(a, b, 0x75)) D(_mm_dp_pd(a, b, 0x31)) S(_mm_round_ss(a, b, 2)) D(_mm_round_sd(a, b, 1))
S(_mm_insert_ps(a, b, 0x98)) S(_mm_rcp_ps(a)) S(_mm_rsqrt_ss(a)) I(_mm_minpos_epu16(a))
I(_mm_lddqu_si128((__m128i *)(in.bits[0] + 1))) I(STORED(_mm_maskmoveu_si128(b, c, (char *)in.bits[0])))
I(_mm_insert_epi8(a, 7, 9)) I(_mm_extract_epi64(a, 1))
I(_mm_testz_si128(a, b)) WS(_mm256_testz_si256(YMM(0), YMM(1))) WS(_mm256_testz_ps(a, b))
I(_mm_testc_si128(a, b)) WS(_mm256_testc_si256(YMM(0), YMM(1))) WS(_mm256_testc_ps(a, b))
I(_mm_testnzc_si128(a, b)) WS(_mm256_testnzc_si256(YMM(0), YMM(1))) WS(_mm256_testnzc_ps(a, b))
I(_mm_cmpistrm(a, b, 4)) I(_mm_cmpestrm(a, in.bits[2][0] % 20, b, 11, 12))
I(_mm_cmpistri(a, b, 4)) I(_mm_cmpestri(a, in.bits[2][0] % 20, b, 11, 12))
I(_mm_cmpistra(a, b, 4)) I(_mm_cmpestra(a, in.bits[2][0] % 20, b, 11, 12))
I(_mm_cmpistrc(a, b, 4)) I(_mm_cmpestrc(a, in.bits[2][0] % 20, b, 11, 12))
I(_mm_cmpistro(a, b, 4)) I(_mm_cmpestro(a, in.bits[2][0] % 20, b, 11, 12))
I(_mm_cmpistrs(a, b, 4)) I(_mm_cmpestrs(a, in.bits[2][0] % 20, b, 11, 12))
I(_mm_cmpistrz(a, b, 4)) I(_mm_cmpestrz(a, in.bits[2][0] % 20, b, 11, 12))
U(_mm_crc32_u8(a, b)) U(_mm_crc32_u16(a, b)) U(_mm_crc32_u32(a, b)) U(_mm_crc32_u64(a, b))

#ifdef __AES__
I(_mm_aesenc_si128(a, b)) I(_mm_aesenclast_si128(a, b)) I(_mm_aesdec_si128(a, b)) I(_mm_aesdeclast_si128(a, b))
I(_mm_aesimc_si128(a)) I(_mm_aeskeygenassist_si128(a, 27)) I(_mm_clmulepi64_si128(a, b, 0x10))
#endif
#ifdef __SHA__
I(_mm_sha1msg1_epu32(a, b)) I(_mm_sha1msg2_epu32(a, b)) I(_mm_sha1nexte_epu32(a, b)) I(_mm_sha256msg1_epu32(a, b))
I(_mm_sha256msg2_epu32(a, b))
I(_mm_sha1rnds4_epu32(a, b, 2)) I(_mm_sha256rnds2_epu32(a, b, c)) I(_mm_sha256rnds2_epu32(a, a, a))
#endif

#ifdef __AVX__
FLOATS(cmp, a, b, _CMP_GE_OQ) FLOATS(cmp, a, b, _CMP_NEQ_OS) S(_mm_cmp_ss(a, b, _CMP_GT_OQ))
D(_mm_cmp_sd(a, b, _CMP_EQ_UQ)) FLOATS(permute, a, 1) S(_mm_permutevar_ps(a, XMM(0)))
WD(_mm256_permutevar_pd(a, YMM(0))) D(_mm_testz_pd(a, b)) WS(_mm256_dp_ps(a, b, 0xf3)) WS(_mm256_rcp_ps(a))
WS(_mm256_rsqrt_ps(a)) WS(_mm256_permute2f128_ps(a, b, 0x21)) WS(_mm256_permute2f128_ps(a, b, 0x83))
WS(_mm256_extractf128_ps(a, 1)) WS(_mm256_insertf128_ps(a, _mm256_castps256_ps128(b), 1))
WS(_mm256_zextps128_ps256(_mm256_castps256_ps128(b))) WS(_mm256_broadcast_ss(in.floats[1])) WS(_mm256_cvtps_epi32(a))
WS(_mm256_cvttps_epi32(a)) WD(_mm256_cvtpd_epi32(a)) WD(_mm256_cvttpd_epi32(a)) WD(_mm256_cvtpd_ps(a))
S(_mm256_cvtps_pd(a)) I(_mm256_cvtepi32_pd(a)) S(_mm_maskload_ps(in.floats[1], XMM(0)))
S(_mm256_maskload_pd(in.doubles[1], YMM(0))) WS(STORED(_mm256_maskstore_ps((float *)in.bits[0], YMM(1), a)))
WD(({ a = a + b; _mm256_zeroupper(); a * c; })) WD(({ a = a + b; _mm256_zeroall(); a * c; }))
WS(({ __asm__("vaddps %1, %0, %0" : "+x"(a) : "x"(b)); a + b; }))
#endif

#ifdef __AVX2__
INTS(sllv_epi32, a, b) INTS(sllv_epi64, a, b) INTS(srlv_epi32, a, b) INTS(srlv_epi64, a, b) INTS(srav_epi32, a, b)
FLOATS(fmadd, a, b, c) FLOATS(fmsub, a, b, c) FLOATS(fnmadd, a, b, c) FLOATS(fnmsub, a, b, c) FLOATS(fmaddsub, a, b, c)
FLOATS(fmsubadd, a, b, c)
S(_mm_fnmadd_ss(a, b, c)) D(_mm_fmsub_sd(a, a, a)) WI(_mm256_permutevar8x32_epi32(a, b))
WS(_mm256_permutevar8x32_ps(a, YMM(1))) WI(_mm256_permute4x64_epi64(a, 0x9c)) WI(_mm256_permute2x128_si256(a, b, 0x30))
WI(_mm256_slli_si256(a, 3)) WI(_mm256_blend_epi32(a, b, 0x36)) INTS(broadcastb_epi8, XMM(0))
INTS(set1_epi16, in.bits[0][0]) I(_mm256_broadcastsi128_si256(a)) WI(_mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b)))
WI(_mm256_maskload_epi32((int *)in.bits[1], a)) I(STORED(_mm_maskstore_epi64((long long *)in.bits[0], b, c)))
S(_mm_cvtps_ph(a, 1)) WS(_mm256_cvtph_ps(_mm256_cvtps_ph(a, 0)))
#define NEAR(vector) ((vector) & 7)
INTS(i32gather_epi32, (int *)in.bits[1], NEAR(a), 4) INTS(i64gather_epi64, (long long *)in.bits[1], NEAR(a), 8)
INTS(i64gather_epi32, (int *)in.bits[1], NEAR(a), 1) INTS(i32gather_epi64, (long long *)in.bits[1], NEAR(XMM(0)), 2)
WS(_mm256_mask_i32gather_ps(a, in.floats[1], NEAR(YMM(0)), c, 4))
WD(_mm256_mask_i64gather_pd(a, in.doubles[1], NEAR(YMM(0)), a, 8))
U(_pdep_u32(a, b)) U(_pdep_u64(a, b)) U(_pext_u32(a, b)) U(_pext_u64(a, b)) U(_bzhi_u32(a, b)) U(_bzhi_u64(a, b))
U(__bextr_u32(a, b & 0x1f1f)) U(__bextr_u64(a, b & 0x3f3f))
U(({ unsigned long long number; while (!_rdrand64_step(&number)) {} a; }))
#endif

// The rounding mode is part of the state that these save and restore.
#define ROUND_TRIP(save, restore) ({                       \
    static _Alignas(64) char area[4096];                   \
    unsigned before = _mm_getcsr();                        \
    save, _mm_setcsr(before ^ _MM_ROUND_UP), restore;      \
    _mm_getcsr() == before; })
U(ROUND_TRIP(_fxsave(area), _fxrstor(area))) U(ROUND_TRIP(_fxsave64(area), _fxrstor64(area)))
#ifdef __XSAVE__
U(ROUND_TRIP(_xsave(area, 3), _xrstor(area, 3))) U(ROUND_TRIP(_xsave64(area, 3), _xrstor64(area, 3)))
#endif
