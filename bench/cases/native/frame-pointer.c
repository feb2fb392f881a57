// -momit-leaf-frame-pointer keeps the frame pointer of a function that calls.
// RUN: $CC -fno-omit-frame-pointer -momit-leaf-frame-pointer $S -o a && ./a
void *volatile expected; volatile int sink;
__attribute__((noinline)) void *inner(void) { return __builtin_return_address(1); }
__attribute__((noinline)) int middle(void) { expected = __builtin_return_address(0); return inner() != expected; }
int main(void) { sink = middle(); return sink; }
