// A vector of three doubles is returned where clang's code returns it.
// RUN: $CLANG -w -O2 -DOTHER -c $S -o o.o && $CC $S o.o -o a && ./a
typedef double double3 __attribute__((ext_vector_type(3)));
double3 make(void);
#ifdef OTHER
double3 make(void) { return (double3){1, 2, 3}; }
#else
int main(void) { double3 r = make(); __builtin_printf("%g %g %g\n", r.x, r.y, r.z); return r.x != 1 || r.y != 2 || r.z != 3; }
#endif
