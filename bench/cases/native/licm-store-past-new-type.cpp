// A store that does not change in a loop stays above a later store of another type to the same bytes. Placement new
// makes that reuse legal, so alias tags may not reorder the two stores.
#include <new>

__attribute__((noinline)) void reuse(void *first, void *cells, long count) {
    for (long i = 0; i < count; i++) {
        new (first) int(5);
        new (static_cast<float *>(cells) + i) float(0.25f);
    }
}

int main(int one, char **) {
    alignas(float) unsigned char cell[4];
    reuse(cell, cell, one);
    return *std::launder(reinterpret_cast<float *>(cell)) != 0.25f;
}
