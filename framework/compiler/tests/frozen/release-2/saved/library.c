/* What format 2 adds, as C spells it. `program.cpp` calls it. */

__asm__(".pushsection .rodata\n.globl from_assembly\nfrom_assembly: .long 7\n.popsection");
extern const int from_assembly;

__attribute__((used, retain)) static const char kept_by_the_linker[] = "kept";

static inline void add_into(int *restrict sums, const int *restrict terms, int count) {
#pragma clang loop unroll(disable) vectorize(enable)
    for (int index = 0; index < count; index++) sums[index] += terms[index];
}

static inline int swapped(int word) {
    __asm__("bswap %0" : "+r"(word));
    return word;
}

int total(int *sums, const int *terms, int count) {
    char guarded[32];
    add_into(sums, terms, count);
    int running_total = 0;
    for (int index = 0; index < count; index++) running_total += sums[index];
    __builtin_snprintf(guarded, sizeof guarded, "%d", running_total);
    return running_total + guarded[0] + swapped(from_assembly << 24);
}

int weigh(int kind, int amount) {
    switch (__builtin_expect(kind, 2)) {
    case 0: return amount / 3;
    case 1: return amount * 5;
    case 2: return amount + 11;
    default: return -amount;
    }
}
