// With SSE4.1, a C library may write `floor` as its own builtin: that is one instruction, and no endless recursion.
// RUN: $CC -msse4.1 -fno-math-errno -ffreestanding $S -o a && timeout 5 ./a
__attribute__((noinline)) double floor(double x) { return __builtin_floor(x); }

volatile double number = 2.5;

int main(void) { return floor(number) != 2; }
