// Under -frounding-math nothing is folded or shared across a change of the rounding mode.
// RUN: $CC $S -frounding-math -lm -o a && ./a
#include <fenv.h>

int main(int count, char **words) {
  fesetround(FE_UPWARD);
  double high = count / 3.0, constant = 1.0 / 3.0;
  fesetround(FE_DOWNWARD);
  return !(count / 3.0 < high && constant == high);
}
