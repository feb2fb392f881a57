# `target_clones` gives a program that runs anywhere, with a clone that uses 256-bit registers.
set -e
cat > a.c <<'END'
__attribute__((target_clones("avx2", "default"))) void add(float *restrict a, float *restrict b) {
  for (int i = 0; i < 1024; i++) a[i] += b[i];
}
float a[1024], b[1024];
int main(void) { b[3] = 1, add(a, b); return a[3] != 1; }
END
$CC -O2 a.c -o a
./a
objdump -d --disassemble=add.avx2.0 a | grep -q ymm
test "$(objdump -d --disassemble=add.default.1 a | grep -c ymm)" = 0
