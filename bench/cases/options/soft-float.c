// RUN: F="-mno-sse -Xclang -target-feature -Xclang +soft-float"; $CLANG -w -O2 $F -DOTHER -c $S -o o.o && $CC $F $S o.o -o a && ./a
// The features of rustc's x86_64-unknown-none: floats go in general registers.
long bits(double);
#ifdef OTHER
long bits(double x) { long r; __builtin_memcpy(&r, &x, 8); return r; }
#else
int main(void) { return bits(2.0) != 0x4000000000000000; }
#endif
