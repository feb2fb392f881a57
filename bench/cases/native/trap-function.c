// -ftrap-function makes a trap a call.
// RUN: $CC -ftrap-function=on_trap $S -o a && ./a
void _exit(int);
void on_trap(void) { _exit(0); }
int main(void) { __builtin_trap(); }
