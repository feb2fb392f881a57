# A link merges just the members that it takes, and the objects also serve tools that know nothing of Heddle.
set -e
echo 'int twice(int); extern int base; int main(void) { return twice(base) != 8; }' > main.c
echo 'int base = 4; int helper(int); int twice(int x) { return helper(x) + x; } int unused(void) { return 1; }' > twice.c
echo 'int helper(int x) { return x; }' > a_helper_with_a_long_name.c
echo 'void missing(void); __attribute__((constructor)) void never(void) { missing(); }' > never.c
echo 'int main(void); int (*entry)(void) = main;' > plain.c
$CC -c main.c twice.c a_helper_with_a_long_name.c never.c
gcc -c plain.c
ar rcs libx.a never.o a_helper_with_a_long_name.o plain.o twice.o
nm libx.a | grep -q 'T twice'
gcc main.o libx.a -o ordinary && ./ordinary
test -z "$(readelf -SW ordinary | grep heddle)"
mkdir thin; ar rcsT thin/libx.a never.o a_helper_with_a_long_name.o plain.o twice.o
for libraries in libx.a thin/libx.a '-L. -lx' '-L. -lx -lx' '-static -L . -l:libx.a'; do
    $CC main.o $libraries -o a 2> log; ./a; test ! -s log
    test -z "$(nm a | grep -E ' (T twice|. unused|. never|. heddle.*)$')"
done
# A common symbol makes GNU ld look into a member that it does not take.
echo 'int shared; int main(void) { return shared; }' > common.c
echo 'int shared; void missing(void); __attribute__((constructor)) static void never(void) { missing(); }' > other.c
$CC -fcommon -c common.c other.c; ar rcs libother.a other.o
$CC common.o libother.a -o a; ./a
# Stripping keeps the IR in use.
$CC -g -c twice.c; strip --strip-debug twice.o
$CC main.o twice.o a_helper_with_a_long_name.o -o a 2> log; ./a; test ! -s log
