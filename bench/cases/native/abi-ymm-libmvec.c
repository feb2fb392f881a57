// A 256-bit vector reaches glibc's own vector functions in a YMM register, also where only an attribute grants AVX2.
// RUN: $CC $S -lmvec -lm -o a && ./a
#include <immintrin.h>

#define WIDE __attribute__((target("avx2")))
WIDE __m256d _ZGVdN4v_exp2(__m256d);

WIDE static void powers(double *numbers) { _mm256_storeu_pd(numbers, _ZGVdN4v_exp2(_mm256_loadu_pd(numbers))); }

int main(void) {
  double numbers[4] = {1, 2, 3, 4};
  powers(numbers);
  return !(numbers[0] == 2 && numbers[1] == 4 && numbers[2] == 8 && numbers[3] == 16);
}
