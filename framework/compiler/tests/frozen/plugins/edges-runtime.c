// Fails unless each way through `decide` hits a guard that the other does not, and together they hit all.

#include <stdint.h>

void decide(int);

static uint32_t guards, hits;

void notice(void) {}

void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *stop) {
    for (; start < stop; start++)
        *start = 1u << guards++;
}

void __sanitizer_cov_trace_pc_guard(uint32_t *guard) { hits |= *guard; }

static uint32_t trace(int input) {
    hits = 0;
    decide(input);
    return hits;
}

int main(void) {
    uint32_t zero = trace(0), other = trace(1);
    return !(zero & ~other && other & ~zero && (zero | other) == (1u << guards) - 1 && trace(0) == zero);
}
