# In OpenCL C an integer division by zero, or of the least number by -1, gives some value and raises nothing.
# `length` and `normalize` neither overflow nor underflow on the way.
set -e
cat > k.cl <<'END'
kernel void edges(global float *f, global long *l, int least, int minus_one) {
    l[0] = least / minus_one + least / (minus_one + 1) + l[1] % l[2 + get_global_id(0)];
    f[2] = length((float2)(3 * f[0], 4 * f[0])) / f[0];
    f[3] = normalize((float2)(3 * f[1], 4 * f[1])).x;
}
END
cat > m.c <<'END'
#include <math.h>
#include <stdint.h>
struct range { uint64_t global[3], local[3], offset[3], first_group, group_count; uint32_t dimensions; };
void edges_launch(const struct range *, void *const *);
int main(void) {
    float floats[4] = {1e-25f, 1e25f}, *f = floats;
    long longs[3] = {0, 5, 0}, *l = longs;
    int least = INT32_MIN, minus_one = -1;
    edges_launch(&(struct range){{1, 1, 1}, {1, 1, 1}, {0}, 0, 1, 1}, (void *[]){&f, &l, &least, &minus_one});
    return !(fabsf(f[2] - 5) < 1e-4f && fabsf(f[3] - 0.6f) < 1e-5f);
}
END
"$HEDDLE" cc -c k.cl
gcc m.c k.o -lm -o a
./a
