// A 16-byte atomic that is aligned to only 8 goes through the library.
// RUN: $CC $S -latomic -o a && ./a
struct pair { void *pointer; long tag; };
struct { long pad; struct pair head; } __attribute__((aligned(16))) list = {0, {0, 1}};
int main(void) {
  struct pair old, new = {&list, 2};
  __atomic_load(&list.head, &old, __ATOMIC_SEQ_CST);
  return !__atomic_compare_exchange(&list.head, &old, &new, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) || list.head.tag != 2;
}
