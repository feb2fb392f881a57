# -march=x86-64-v3 gives `popcnt` and 256-bit loops. -mno-implicit-float leaves the vector registers alone.
set -e
cat > a.c <<'END'
struct block { long words[8]; };
int count(unsigned long x) { return __builtin_popcountl(x); }
void add(int *restrict a, int *restrict b) { for (int i = 0; i < 1024; i++) a[i] += b[i]; }
void copy(struct block *to, struct block *from) { to[0] = *from, to[1] = (struct block){0}; }
END
$CC -O2 -march=x86-64-v3 -c a.c
objdump -d a.o > listing
grep -q popcnt listing
grep -q 'vpaddd.*ymm' listing
$CC -O2 -mno-implicit-float -c a.c
test "$(objdump -d a.o | grep -c xmm)" = 0
