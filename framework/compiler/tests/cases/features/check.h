// A check computes an expression from seeded inputs, and prints its name with a hash of the results.
#include <immintrin.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// The same bytes as each kind of input. The floats are finite, so no result depends on a NaN's payload.
static struct {
    _Alignas(128) unsigned char bits[3][128];
    float floats[3][32];
    double doubles[3][16];
} in;
static uint64_t state = 1;

static uint64_t next(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 33;
}

// Every other round has few distinct bytes, so that comparisons and tests come out both ways.
static void refill(int round) {
    static const unsigned char edges[] = {0, 0, 0, 1, 0x7f, 0x80, 0xff, 5};
    for (int operand = 0; operand < 3; operand++) {
        for (int at = 0; at < 128; at++) in.bits[operand][at] = round % 2 ? next() : edges[next() % (1 + round / 2)];
        for (int at = 0; at < 32; at++) in.floats[operand][at] = ((int)(next() % 41) - 20) / (round % 2 ? 7.f : 2.f);
        for (int at = 0; at < 16; at++) in.doubles[operand][at] = ((int)(next() % 41) - 20) / (round % 2 ? 7. : 2.);
    }
}

static void report(const char *name, size_t (*compute)(unsigned char *)) {
    uint64_t hash = state = 1;
    for (int round = 0; round < 16; round++) {
        unsigned char out[256];
        refill(round);
        for (size_t at = 0, size = compute(out); at < size; at++) hash = (hash ^ out[at]) * 1099511628211u;
    }
    printf("%s %llx\n", name, (unsigned long long)hash);
}

#define PASTE(first, second) first##second
#define NUMBERED(number, type, source, ...)                                              \
    static size_t PASTE(compute, number)(unsigned char *out) {                           \
        type a, b, c;                                                                    \
        memcpy(&a, in.source[0], sizeof a);                                              \
        memcpy(&b, in.source[1], sizeof b);                                              \
        memcpy(&c, in.source[2], sizeof c);                                              \
        __auto_type result = (__VA_ARGS__);                                              \
        memcpy(out, &result, sizeof result);                                             \
        return sizeof result;                                                            \
    }                                                                                    \
    __attribute__((constructor(1000 + number))) static void PASTE(check, number)(void) { \
        report(#type " " #__VA_ARGS__, PASTE(compute, number));                          \
    }
#define CHECK(type, source, ...) NUMBERED(__COUNTER__, type, source, __VA_ARGS__)

int main(void) {}
