# Code built with -mgeneral-regs-only or -mno-sse names no XMM register: a kernel has not saved them.
cat > k.c <<'END'
struct frame { long r[6]; };
void save(struct frame *to, const struct frame *from) { *to = *from; }
void add(int *restrict a, const int *restrict b, int n) { for (int i = 0; i < n; i++) a[i] += b[i]; }
long first(int n, ...) { __builtin_va_list v; __builtin_va_start(v, n); long r = __builtin_va_arg(v, long); __builtin_va_end(v); return r; }
END
bad=0
for flags in -mgeneral-regs-only "-mno-sse -mno-mmx -mno-80387"; do
  $CC -ffreestanding -mno-red-zone $flags -c k.c || exit 1
  n=$(objdump -d k.o | grep -c xmm); echo "$flags: $n instructions use XMM"
  [ "$n" = 0 ] || bad=1
done
exit $bad
