# When optimising, object sizes are known for heap blocks, a choice of arrays and a variable-length array.
cat > t.c <<'END'
#include <stdio.h>
#include <stdlib.h>
char table[40]; void *volatile keep;
int main(int n, char **v) {
  char a[10], b[20], vla[n + 6], *own = a + 2, *heap = malloc(16), *either = n > 1 ? a : b, *sized = malloc(n + 8), *global = table + 8;
  keep = heap; keep = sized;
  long got[] = {__builtin_object_size(own, 0), __builtin_object_size(global, 0), __builtin_object_size(heap, 0), __builtin_object_size(either, 0),
                __builtin_dynamic_object_size(sized, 0), __builtin_dynamic_object_size(vla, 0)};
  long want[] = {8, 32, 16, 20, 9, 7}; const char *name[] = {"local", "global+8", "malloc(16)", "a or b", "malloc(n)", "VLA"}; int bad = 0;
#ifdef __OPTIMIZE__
  for (int i = 0; i < 6; i++) if (got[i] != want[i]) printf("%s: %ld, not %ld\n", name[i], got[i], want[i]), bad = 1;
#endif
  return bad;
}
END
$CC t.c -o t || exit 1
./t
