# Source may come from a pipe, an object may go to one, and -v shows the linker's line, which build systems read.
set -e
echo 'int main(void) { return 0; }' > a.c
cat a.c | $CC -x c -c - -o - | cat > piped.o
$CC piped.o -o a
./a
$CC -x c <(cat a.c) -v -o b 2>err
./b
grep -q '/ld[^ ]* .* -o b ' err
echo 'int broken(void) { return }' > broken.c
if $CC -c broken.c a.c 2>err; then exit 1; fi
test -s a.o -a ! -e broken.o
