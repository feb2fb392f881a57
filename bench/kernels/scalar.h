/* Makes the OpenCL that follows plain C, which runs one work-item at a time. */
#include <stdbool.h>
#include <stddef.h>

#include "launch.h"

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;

#define EACH_ITEM for (size_t item = 0; item < range->global[0]; item++)
#define KERNEL(name, ...) static inline __attribute__((always_inline)) void name(size_t item, __VA_ARGS__)
#define get_global_id(dimension) item
#define barrier(flags)
