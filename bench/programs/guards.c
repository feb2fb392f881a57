// The least that the coverage plugin's callbacks can do: says at exit how many guards have been reached.

#include <stdint.h>
#include <stdio.h>

static unsigned long guards, reached;

void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *end) { guards += end - start; }

void __sanitizer_cov_trace_pc_guard(uint32_t *guard) {
    reached += *guard == 0;
    *guard = 1;
}

__attribute__((destructor)) static void report(void) { fprintf(stderr, "guards: %lu of %lu\n", reached, guards); }
