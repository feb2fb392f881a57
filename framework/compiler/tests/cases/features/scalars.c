// The instructions for bits, products and copies that ordinary code gets from its features.
#include "check.h"

#define WIDTH (8 * sizeof a)
#define COUNT (b & (WIDTH - 1))
#define BIT ((__typeof__(a))1 << COUNT)
#define WORD(type)                                                                                                   \
    CHECK(type, bits, a | BIT) CHECK(type, bits, a & ~BIT) CHECK(type, bits, a ^ BIT) CHECK(type, bits, BIT | b)     \
    CHECK(type, bits, a & (BIT - 1)) CHECK(type, bits, a & ~(~(type)0 << COUNT)) CHECK(type, bits, b & (BIT - 1))    \
    CHECK(type, bits, a >> (c & (WIDTH - 1)) & (BIT - 1)) CHECK(type, bits, ~a & b) CHECK(type, bits, a & ~b)        \
    CHECK(type, bits, a & (a - 1)) CHECK(type, bits, a & -a) CHECK(type, bits, a ^ (a - 1))                          \
    CHECK(type, bits, a << COUNT) CHECK(type, bits, a >> COUNT) CHECK(type, bits, a << 5 | a >> (WIDTH - 5))         \
    CHECK(type, bits, a >> 9 | a << (WIDTH - 9)) CHECK(type, bits, __builtin_popcountg(a))                           \
    CHECK(type, bits, __builtin_clzg(a, (int)WIDTH)) CHECK(type, bits, __builtin_ctzg(a, (int)WIDTH))                \
    CHECK(type, bits, a >> 3 ? b : c) CHECK(type, bits, (a & b) > 0 ? b : c)                                         \
    CHECK(type, bits, ((struct { type words[4]; } *)in.bits)[a >> 9 & 3].words[1])                                   \
    CHECK(type, bits, ((struct { type words[8]; } *)in.bits)[a >> 2 & 3].words[2])
WORD(uint32_t) WORD(uint64_t)

CHECK(int32_t, bits, a >> COUNT) CHECK(int64_t, bits, a >> COUNT)
CHECK(int32_t, bits, (a ^ b) > 0 ? b : c) CHECK(int64_t, bits, (a | b) <= 0 ? b : c)
CHECK(uint64_t, bits, a | 1ul << 40) CHECK(uint64_t, bits, a & ~(1ul << 63)) CHECK(uint64_t, bits, a ^ 1ul << 31)
CHECK(uint64_t, bits, a & 0xffffffffff) CHECK(uint64_t, bits, a >> 7 & 0xfffffffffffff)
CHECK(uint64_t, bits, a >> 30 & 0xffffffffff)
CHECK(uint64_t, bits, (unsigned __int128)a * b) CHECK(uint64_t, bits, (uint64_t)((unsigned __int128)a * b >> 64))
CHECK(uint64_t, bits, (unsigned __int128)a * a) CHECK(uint64_t, bits, a / 10) CHECK(int64_t, bits, (__int128)a * b)

#define SWAP(width)                                                                                              \
    CHECK(uint##width##_t, bits, __builtin_bswap##width(a))                                                      \
    CHECK(uint##width##_t, bits, (*(uint##width##_t *)in.bits = __builtin_bswap##width(a + b), in.bits[0][1]))
SWAP(16) SWAP(32) SWAP(64)

// The bytes after the last must stay.
typedef struct { unsigned char bytes[256]; } block;
#define CHANGED(change) CHECK(char, bits, ({ block a; memcpy(&a, in.bits, sizeof a), change; a; }))
#define BLOCKS(length)                                                                                           \
    CHANGED(memcpy(a.bytes + 1, in.bits[1] + 3, length)) CHANGED(memmove(a.bytes + 2, a.bytes, length))          \
    CHANGED(memmove(a.bytes, a.bytes + 2, length)) CHANGED(memset(a.bytes + 1, 0, length))                       \
    CHANGED(memset(a.bytes + 1, 0x5a, length))
BLOCKS(31) BLOCKS(32) BLOCKS(33) BLOCKS(48) BLOCKS(49) BLOCKS(64) BLOCKS(100) BLOCKS(250)
