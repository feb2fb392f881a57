# In a crash, gdb shows the faulting pointer, an argument, a counter, a struct that was taken apart, and the caller's array.
set -e
cat > a.c <<'X'
#include <stdio.h>
struct range { long low, high; };
__attribute__((noinline)) long sum(int *volatile *rows, int bias) {
    struct range seen = {bias, bias * 2};
    for (int row = 0; row < bias; row++) {
        int *cell = rows[row];
        seen.low += *cell;
        seen.high ^= seen.low + row + bias;
    }
    return seen.low * seen.high;
}
int main(int count, char **words) {
    char label[16];
    snprintf(label, sizeof label, "run-%d", count);
    int five = 5, *volatile rows[64] = {&five};
    long total = sum(rows, count + 41);
    puts(label);
    return total;
}
X
$CC -g a.c -o a
gdb -nx -batch -ex run -ex 'print cell' -ex 'print bias' -ex 'print row' -ex 'print seen' -ex up -ex 'print label' a 2>&1 | grep '^\$' | tee log
grep -qF '$1 = (int *) 0x0' log; grep -qF '$2 = 42' log; grep -qF '$3 = 1' log
grep -qF '$4 = {low = 47, high = 13}' log; grep -qF '$5 = "run-1' log
