# --wrap redirects the references between files, and not those within one.
set -e
cat > main.c <<'E'
int mine(void), within(void), native(void), from_native(void);
int main(void) { return !(mine() == 11 && within() == 1 && native() == 22 && from_native() == 11); }
E
echo '__attribute__((noinline)) static int one(void) { return 1; } int mine(void) { return one(); } int within(void) { return one(); }' > mine.c
echo 'int __real_mine(void), __real_native(void); int __wrap_mine(void) { return __real_mine() + 10; } int __wrap_native(void) { return __real_native() + 20; }' > wrap.c
echo 'int native(void) { return 2; } int mine(void); int from_native(void) { return mine(); }' > native.c
gcc -c native.c wrap.c; mv wrap.o plain_wrap.o
$CC -c main.c mine.c wrap.c
for wrapper in wrap.o plain_wrap.o; do
    $CC main.o mine.o $wrapper native.o -Wl,--wrap=mine -Wl,--wrap,native -o a; ./a
done
