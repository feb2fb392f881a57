/* Runs each generated loop nest at every trip count near the widths of vectors, and prints a digest of what it did.
   The arrays end at an unmapped page, begin at one, or overlap. `nests NUMBER` prints each run of one nest. */
#include "nests.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, REGION = 16 * PAGE, MARGIN = 64, LAST_DENSE_TRIPS = 70 };
enum placement { AT_END, AT_START, OVERLAPPING, PLACEMENTS };
enum filling { BITS, SMALL, FLOATS, DOUBLES, FILLINGS };

static const int longer_trips[] = {95, 96, 97, 127, 128, 129, 143, 144, 145, 160, 161, 255, 256, 257, 300};

static char *regions[ARRAYS];
static union { uint8_t bytes[2 * REGION]; float floats[REGION / 2]; double doubles[REGION / 4]; } pools[FILLINGS];
static uint64_t digest, state;

static uint32_t below(uint32_t limit) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 32) * limit >> 32;
}

void observe(uint64_t value) {
    digest = (digest ^ value) * 0x9e3779b97f4a7c15u;
    digest ^= digest >> 29;
}

/* Which NaN an operation gives is not defined. */
void observe_real(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    observe(isnan(value) ? 1 : bits);
}

static void observe_memory(const struct array *array, const char *start, const char *end) {
    if (array->is_real) {
        for (; start < end; start += array->size)
            observe_real(array->size == 4 ? *(const float *)start : *(const double *)start);
        return;
    }
    for (uint64_t word; end - start >= 8; start += 8) memcpy(&word, start, 8), observe(word);
    while (start < end) observe(*start++);
}

static long span(long trips, long stride, long past) { return trips && past ? (trips - 1) * stride + past : 0; }

static long bytes_used(const struct array *array, int n, int m, int k) {
    long stride = array->stride ? array->stride : k;
    long by_n = span(n, stride, array->past_n), by_m = span(m, stride, array->past_m);
    long elements = (by_n > by_m ? by_n : by_m) + array->rows * n;
    return (elements > array->least ? elements : array->least) * array->size;
}

static void run(const struct nest *nest, int n, enum placement placement) {
    int m = below(n + 1), k = 1 + below(3);
    char *starts[ARRAYS] = {0}, *from[ARRAYS], *to[ARRAYS];
    int count = 0;
    for (; count < ARRAYS && nest->arrays[count].size; count++) {
        const struct array *array = &nest->arrays[count];
        long bytes = bytes_used(array, n, m, k), distance = below(2) ? (long)below(9) - 4 : (long)below(81) - 40;
        char *region = regions[count], *start = placement == AT_END ? region + REGION - bytes : region;
        if (placement == OVERLAPPING)
            start = (array->overlaps < 0 ? region + PAGE : starts[array->overlaps]) + distance * array->size;
        starts[count] = start;
        from[count] = placement == AT_START ? start : start - MARGIN;
        to[count] = placement == AT_END ? start + bytes : start + bytes + MARGIN;
        enum filling filling = array->is_real ? (array->size == 4 ? FLOATS : DOUBLES) : below(3) ? BITS : SMALL;
        memcpy(from[count], pools[filling].bytes + 8 * below(REGION / 8), to[count] - from[count]);
    }
    for (int i = 0; i < count; i++)
        if (nest->arrays[i].read_only) mprotect(regions[i], REGION, PROT_READ);
    nest->run(starts[0], starts[1], starts[2], starts[3], n, m, k, 0);
    for (int i = 0; i < count; i++) {
        if (nest->arrays[i].read_only) mprotect(regions[i], REGION, PROT_READ | PROT_WRITE);
        observe_memory(&nest->arrays[i], from[i], to[i]);
    }
}

static void prepare(void) {
    for (int i = 0; i < ARRAYS; i++) {
        char *mapped = mmap(0, REGION + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapped == MAP_FAILED || mprotect(mapped + PAGE, REGION, PROT_READ | PROT_WRITE)) abort();
        regions[i] = mapped + PAGE;
    }
    static const uint8_t edges[] = {0, 0, 0, 0, 0, 1, 0x7f, 0x80, 0xff, 0xff};
    for (int i = 0; i < 2 * REGION; i++) {
        pools[BITS].bytes[i] = below(256);
        pools[SMALL].bytes[i] = edges[below(sizeof edges)];
    }
    for (int i = 0; i < REGION / 2; i++) pools[FLOATS].floats[i] = ((int)below(2001) - 1000) / 7.0f;
    for (int i = 0; i < REGION / 4; i++) pools[DOUBLES].doubles[i] = ((int)below(2001) - 1000) / 7.0;
}

int main(int argc, char **argv) {
    prepare();
    for (int number = 0; number < nest_count; number++) {
        if (argc > 1 && number != atoi(argv[1])) continue;
        digest = 0, state = number;
        /* The number is out before the nest can crash. */
        printf("nest %d", number), fflush(stdout);
        for (size_t i = 0; i <= LAST_DENSE_TRIPS + sizeof longer_trips / sizeof *longer_trips; i++) {
            int n = i <= LAST_DENSE_TRIPS ? (int)i : longer_trips[i - LAST_DENSE_TRIPS - 1];
            for (enum placement placement = AT_END; placement < PLACEMENTS; placement++) {
                run(&nests[number], n, placement);
                if (argc > 1) printf("\n  n %d, placement %d: %lx", n, placement, digest), fflush(stdout);
            }
        }
        printf(": %lx\n", digest);
    }
}
