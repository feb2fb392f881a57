// Two calls of a `nomerge` function keep their own return addresses.
void *volatile from; volatile int a, b;
__attribute__((noinline, nomerge)) void mark(void) { from = __builtin_return_address(0); }
__attribute__((noinline)) void pick(int c) { if (c) { mark(); a = 1; } else { mark(); b = 1; } }
int main(void) { pick(0); void *first = from; pick(1); return from == first; }
