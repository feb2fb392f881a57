/* Compares each loop of loops.h with its unoptimised twin: at each short length, on arrays that begin or end at an
 * unmapped page, and on arrays that overlap. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define EACH for (int i = 0; i < n; i++)
#define FORCED _Pragma("clang loop vectorize(enable)")
#define REASSOCIATE _Pragma("clang fp reassociate(on)")
#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define MAX(x, y) ((x) > (y) ? (x) : (y))
#define SCALAR VECTOR
#define EITHER VECTOR

u32 table[256];
int bound;
u8 *cursor;

static inline void add_one(u32 *restrict to, const u32 *restrict from) { *to += *from; }

#define DEFINE(name, attribute, A, B, ...) \
    __attribute__((attribute)) u64 name(A *a, B *b, B *c, int n) { u64 r = 0; { __VA_ARGS__ } return r; }
#define VECTOR(name, A, a_length, B, b_length, ...) \
    DEFINE(name, noinline, A, B, __VA_ARGS__) DEFINE(name##_twin, optnone, A, B, __VA_ARGS__)
#include "loops.h"
#undef VECTOR

#pragma clang optimize off

enum { PAGE = 4096, AREA = 4 * PAGE, LONGEST = 300 };
typedef u64 Loop(void *, void *, void *, int);
typedef struct { int size, is_float, length; } Array;

static u8 *areas[3], initial[3][AREA], expected[3][AREA];
static u64 state = 1;

static u64 draw(void) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 33 ^ state << 17;
}

/* Floats are small integers, so that no order of a sum rounds. Integers are often extreme. */
static void fill(u8 *to, Array array) {
    for (int at = 0; at < AREA; at += array.size) {
        u64 sign = 1ull << (8 * array.size - 1), edges[] = {0, -1, sign, sign - 1};
        u64 bits = draw() % 4 ? draw() : edges[draw() % 4];
        double wide = (int)(draw() % 33) - 16;
        float narrow = wide;
        memcpy(to + at, !array.is_float ? (void *)&bits : array.size == 4 ? (void *)&narrow : &wide, array.size);
    }
}

static int agrees(Loop *loop, Loop *twin, u8 *a, u8 *b, u8 *c, int n) {
    for (int area = 0; area < 3; area++) memcpy(areas[area], initial[area], AREA);
    u64 result = twin(a, b, c, n);
    for (int area = 0; area < 3; area++) memcpy(expected[area], areas[area], AREA), memcpy(areas[area], initial[area], AREA);
    int is_same = loop(a, b, c, n) == result;
    for (int area = 0; area < 3; area++) is_same &= !memcmp(expected[area], areas[area], AREA);
    return is_same;
}

static int check(const char *name, Loop *loop, Loop *twin, Array a, Array b, int n) {
    if (n == 0) fill(initial[0], a), fill(initial[1], b), fill(initial[2], b);
    int a_start = AREA - a.size * a.length, b_start = AREA - b.size * b.length;
    int is_right = agrees(loop, twin, areas[0], areas[1], areas[2], n)
        && agrees(loop, twin, areas[0] + a_start, areas[1] + b_start, areas[2] + b_start, n);
    /* Overlap would let floats grow until they round. */
    for (int lead = -40; n % 75 == 0 && a.is_float == b.is_float && lead <= 40; lead += a.is_float ? 40 : 1) {
        u8 *middle = areas[1] + PAGE / 2, *near = middle + lead * a.size;
        is_right &= agrees(loop, twin, near, middle, areas[2], n) && agrees(loop, twin, near, areas[2], middle, n);
    }
    if (!is_right) printf("%s is wrong for %d trips\n", name, n);
    return is_right;
}

int main(void) {
    u8 *memory = mmap(0, 3 * (AREA + PAGE) + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int area = 0; area < 3; area++) {
        areas[area] = memory + PAGE + area * (AREA + PAGE);
        if (memory == MAP_FAILED || mprotect(areas[area], AREA, PROT_READ | PROT_WRITE)) return 2;
    }
    for (int at = 0; at < 256; at++) table[at] = draw();
    int status = 0;
#define ARRAY(T, length) (Array){sizeof(T), (T)0.5 != 0, length}
#define VECTOR(name, A, a_length, B, b_length, ...) \
    for (int n = 0; n <= LONGEST; n += n < 150 ? 1 : 15) { \
        if (check(#name, (Loop *)name, (Loop *)name##_twin, ARRAY(A, a_length), ARRAY(B, b_length), n)) continue; \
        status = 1; \
        break; \
    }
#include "loops.h"
    return status;
}
