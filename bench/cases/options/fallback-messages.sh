# A file that falls back shows the front end's warnings once, and may come from a pipe.
set -e
cat > a.c <<'END'
#warning once
void wide(void) { __asm__("vaddps %zmm0, %zmm0, %zmm0"); }
int main(void) { return 0; }
END
$CC -c a.c 2>err
test "$(grep -c 'warning: once' err)" = 1
cat a.c | $CC -x c - -o a 2>err
test "$(grep -c 'warning: once' err)" = 1
./a
