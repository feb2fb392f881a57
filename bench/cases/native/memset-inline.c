// RUN: $CC -ffreestanding $S -o a && ./a
// How a C library writes memset. The builtin exists to promise that no call is made.
__attribute__((noinline)) void *memset(void *to, int byte, unsigned long n) {
  char *p = to;
  for (; n >= 16; n -= 16, p += 16) __builtin_memset_inline(p, byte, 16);
  while (n--) *p++ = byte;
  return to;
}
char buffer[32]; volatile int byte = 7, size = 32;
int main(void) { memset(buffer, byte, size); return buffer[31] != 7; }
