# With -mavx2, `__m256i` crosses a call between two files, and its intrinsics work. Needs an AVX2 processor.
set -e
cat > lib.c <<'END'
#include <immintrin.h>
__m256i swapped_sum(__m256i a, __m256i b) {
  __m256i order = _mm256_broadcastsi128_si256(_mm_setr_epi8(4, 5, 6, 7, 0, 1, 2, 3, 8, 9, 10, 11, 12, 13, 14, 15));
  return _mm256_shuffle_epi8(_mm256_add_epi32(a, b), order);
}
END
cat > use.c <<'END'
#include <immintrin.h>
#include <stdio.h>
__m256i swapped_sum(__m256i, __m256i);
int main(void) {
  int lanes[8];
  _mm256_storeu_si256((void *)lanes, swapped_sum(_mm256_setr_epi32(1, 2, 3, 4, 5, 6, 7, 8), _mm256_set1_epi32(10)));
  for (int at = 0; at < 8; at++) printf("%d ", lanes[at]);
}
END
$CC -mavx2 lib.c use.c -o a
test "$(./a)" = "12 11 13 14 16 15 17 18 "
