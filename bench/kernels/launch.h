/* What an object from `--target avx2` exports for each kernel. The peers and the references are given the same form. */
#include <stdint.h>

typedef struct {
    uint64_t global[3], local[3], offset[3];
    uint64_t first_group, group_count;
    uint32_t dimensions;
} heddle_range;

typedef void launcher(const heddle_range *range, void *const *args);

#define LAUNCHER(name) void name##_launch(const heddle_range *range, void *const *args)
#define ARG(type, index) (*(type *)args[index])
