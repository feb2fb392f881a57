# Each function keeps the level, the features and the protection of its own file.
set -e
loop='(int *restrict a, int *restrict b, int n) { for (int i = 0; i < n; i++) a[i] += b[i]; }'
for name in wide plain scalar light; do echo "void $name$loop" > $name.c; done
echo 'void use(char *); int guarded(void) { char b[64]; use(b); return b[0]; }' > guarded.c
$CC -fPIC -O2 -mavx2 -c wide.c; $CC -fPIC -O2 -c plain.c; $CC -fPIC -O2 -fno-vectorize -c scalar.c; $CC -fPIC -O1 -c light.c
$CC -fPIC -fstack-protector-strong -c guarded.c
$CC -shared *.o -o libx.so 2> log; test ! -s log
count() { objdump -d --disassemble=$1 libx.so | grep -c "$2" || true; }
test $(count wide ymm) -gt 0; test $(count plain ymm) = 0; test $(count plain paddd) -gt 0
test $(count scalar paddd) = 0; test $(count light paddd) = 0; test $(count guarded __stack_chk_fail) -gt 0
