# With -mavx2, a 256-bit vector crosses a call in one YMM register, to and from gcc's code. Needs an AVX2 processor.
cat > lib.c <<'END'
typedef double quad __attribute__((vector_size(32)));
quad blend(quad a, quad b) { return a * 10 + b; }
END
cat > use.c <<'END'
#include <stdio.h>
typedef double quad __attribute__((vector_size(32)));
quad blend(quad, quad);
int main(void) {
  quad r = blend((quad){1, 2, 3, 4}, (quad){5, 6, 7, 8});
  printf("%g %g %g %g\n", r[0], r[1], r[2], r[3]);
  return !(r[0] == 15 && r[1] == 26 && r[2] == 37 && r[3] == 48);
}
END
bad=0
gcc -O2 -mavx2 -c lib.c -o lib-gcc.o && gcc -O2 -mavx2 -c use.c -o use-gcc.o || exit 1
$CC -mavx2 -c lib.c && $CC -mavx2 -c use.c || exit 1
gcc use.o lib-gcc.o -o caller && ./caller || bad=1
gcc use-gcc.o lib.o -o callee && ./callee || bad=$((bad + 2))
exit $bad
