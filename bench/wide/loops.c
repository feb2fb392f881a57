/* Small numeric loops of the kinds that real code spends its time in. `loops list` names them;
   `loops NAME` runs one, and gives its CPU seconds on standard error. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define LOOP __attribute__((noinline)) void
enum { N = 4096, M = 64 };
typedef struct { float x, y, z, w; } Point;
float fa[N], fb[N], fc[N];
double da[M][M], db[M][M], dc[M][M];
int32_t ia[N], ib[N];
int16_t sa[N], sb[N];
uint8_t ba[3 * N], bb[3 * N];
Point points[N];
uint64_t result;

LOOP saxpy(float *a, const float *b, float k, int n) { for (int i = 0; i < n; i++) a[i] = a[i] * k + b[i]; }
LOOP threshold(float *a, const float *b, const float *c, int n) { for (int i = 0; i < n; i++) a[i] = b[i] > 0.5f ? b[i] * c[i] : c[i] - 1; }
LOOP count_range(const int32_t *a, int low, int high, int n) { int count = 0; for (int i = 0; i < n; i++) if (a[i] >= low && a[i] < high) count++; result += count; }
LOOP dot16(const int16_t *a, const int16_t *b, int n) { uint32_t sum = 0; for (int i = 0; i < n; i++) sum += a[i] * b[i]; result += sum; }
LOOP distance8(const uint8_t *a, const uint8_t *b, int n) { int sum = 0; for (int i = 0; i < n; i++) sum += a[i] > b[i] ? a[i] - b[i] : b[i] - a[i]; result += sum; }
LOOP saturate8(uint8_t *a, const uint8_t *b, int n) { for (int i = 0; i < n; i++) { int sum = a[i] / 2 + b[i]; a[i] = sum > 255 ? 255 : sum; } }
LOOP upper_case(uint8_t *a, const uint8_t *b, int n) { for (int i = 0; i < n; i++) a[i] = b[i] >= 'a' && b[i] <= 'z' ? b[i] - 32 : b[i]; }
LOOP complex_product(float *restrict a, const float *b, const float *c, int n) { for (int i = 0; i < n; i += 2) { a[i] = b[i] * c[i] - b[i + 1] * c[i + 1]; a[i + 1] = b[i] * c[i + 1] + b[i + 1] * c[i]; } }
LOOP mix_stereo(int16_t *restrict a, const int16_t *b, int n) { for (int i = 0; i < n / 2; i++) a[i] = (b[2 * i] + b[2 * i + 1]) >> 1; }
LOOP move_points(Point *p, Point by, int n) { for (int i = 0; i < n; i++) { p[i].x = p[i].x * 0.5f + by.x; p[i].y = p[i].y * 0.5f + by.y; p[i].z = p[i].z * 0.5f + by.z; p[i].w = p[i].w * 0.5f + by.w; } }
LOOP by_mode(int32_t *a, const int32_t *b, int mode, int n) { for (int i = 0; i < n; i++) { if (mode == 0) a[i] ^= b[i]; else if (mode == 1) a[i] = b[i] >> 1; else a[i] = b[i] / 7; } }
LOOP extremes(const int32_t *a, int n) { int low = a[0], high = a[0]; for (int i = 1; i < n; i++) { if (a[i] < low) low = a[i]; if (a[i] > high) high = a[i]; } result += high - low; }
LOOP clear_and_copy(uint8_t *restrict a, const uint8_t *b, int n) { for (int i = 0; i < n; i++) a[i] = 0; for (int i = 0; i < n; i++) a[n + i] = b[i]; }
LOOP quantize(int16_t *a, const float *b, int n) { for (int i = 0; i < n; i++) a[i] = (int16_t)(fabsf(b[i]) * 1000); }
LOOP differences(int32_t *restrict a, const int32_t *b, int n) { int last = 0; for (int i = 0; i < n; i++) { a[i] = b[i] - last; last = b[i]; } }
LOOP gemm(double (*c)[M], double (*a)[M], double (*b)[M], int n) { for (int i = 0; i < n; i++) { for (int j = 0; j < n; j++) c[i][j] *= 0.5; for (int k = 0; k < n; k++) for (int j = 0; j < n; j++) c[i][j] += a[i][k] * b[k][j]; } }
LOOP stencil(double (*a)[M], double (*b)[M], int n) { for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++) a[i][j] = 0.2 * (b[i][j] + b[i][j - 1] + b[i][j + 1] + b[i - 1][j] + b[i + 1][j]); }
LOOP count_bits(const int32_t *a, int n) { int count = 0; for (int i = 0; i < n; i++) count += __builtin_popcount(a[i]); result += count; }

#define LOOPS(X) \
    X(saxpy, 200000, fa, fb, 0.5f, N) X(threshold, 100000, fa, fb, fc, N) X(count_range, 100000, ia, 100, 30000, N) \
    X(dot16, 200000, sa, sb, N) X(distance8, 200000, ba, bb, N) X(saturate8, 200000, ba, bb, N) \
    X(upper_case, 200000, ba, bb, N) X(complex_product, 100000, fa, fb, fc, N) X(mix_stereo, 200000, sa, sb, N) \
    X(move_points, 50000, points, ((Point){1, 2, 3, 4}), N) X(by_mode, 100000, ia, ib, round % 3, N) \
    X(extremes, 100000, ia, N) X(clear_and_copy, 400000, ba, bb, N) X(quantize, 100000, sa, fb, N) \
    X(differences, 200000, ia, ib, N) X(gemm, 2000, dc, da, db, M) X(stencil, 50000, dc, db, M) X(count_bits, 50000, ia, N)

int main(int argc, char **argv) {
    uint32_t state = 1;
    for (int i = 0; i < 3 * N; i++) {
        state = state * 1664525 + 1013904223;
        ba[i] = state >> 24, bb[i] = state >> 16;
        ia[i % N] = state >> 16, ib[i % N] = state >> 12, sa[i % N] = state >> 20, sb[i % N] = state >> 18;
        fb[i % N] = (state >> 24) / 256.0f, fc[i % N] = (state >> 26) / 64.0f;
        da[i / M % M][i % M] = (state >> 28) / 16.0, db[i / M % M][i % M] = (state >> 27) / 32.0;
    }
#define RUN(name, rounds, ...) \
    if (argc > 1 && !strcmp(argv[1], "list")) puts(#name); \
    else if (argc < 2 || !strcmp(argv[1], #name)) for (int round = 0; round < rounds / (argc < 2 ? 20 : 2); round++) name(__VA_ARGS__);
    clock_t start = clock();
    LOOPS(RUN)
    if (argc > 1) fprintf(stderr, "%f\n", (double)(clock() - start) / CLOCKS_PER_SEC);
    for (int i = 0; i < N; i++) result += ba[i] + ia[i] + sa[i] + lrintf(fa[i] + points[i].z) + lrint(dc[i / M][i % M]);
    if (argc < 2 || strcmp(argv[1], "list")) printf("%llu\n", (unsigned long long)result);
}
