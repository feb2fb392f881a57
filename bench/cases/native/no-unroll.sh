# -fno-unroll-loops keeps a short loop a loop.
set -e
echo 'void g(int); void f(void) { for (int i = 0; i < 3; i++) g(i); }' > a.c
calls() { $CC -O2 "$@" -c a.c && objdump -r a.o | grep -c ' g-'; }
test "$(calls)" = 3
test "$(calls -fno-unroll-loops)" = 1
