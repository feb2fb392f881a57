// A store that never runs is not sunk out of its loop, where it would land in a later array.
#include <stdio.h>
__attribute__((noinline)) void fill(int *v) { for (int i = 0; i < 64; i++) v[i] = 0; }
__attribute__((noinline)) int sum(int *v) { int s = 0; for (int i = 0; i < 64; i++) s += v[i]; return s; }
__attribute__((noinline)) int tally(int keep_count, int n, int pick) {
  int *count, base;
  {
    int early[64] = {0};
    early[pick] = 0;
    base = early[pick + 1];
    count = &early[1];
  }
  int late[64];
  fill(late);
  for (int i = 0; i < n; i++) {
    late[pick] += i;
    if (keep_count) ++*count; // never true
  }
  return base + sum(late);
}
volatile int zero, one = 1, five = 5;
int main(void) { int r = tally(zero, five, one); printf("%d\n", r); return r != 10; }
