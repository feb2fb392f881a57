# A shared library exports what its script and its attributes say, keeps its versions, and can still be interposed.
set -e
cat > api.c <<'E'
int inner(int), hook(void), callback(void); extern __thread int calls; extern int data;
int api(int x) { calls++; return inner(x) + hook() + callback() + data; }
E
cat > inner.c <<'E'
__thread int calls; int data = 100;
int inner(int x) { return x + calls; }
__attribute__((weak)) int hook(void) { return 10; }
__attribute__((visibility("hidden"))) int unseen(void) { return 0; }
E
cat > versions.c <<'E'
int inner(int);
int old_count(void) { return 1; } int new_count(void) { return inner(1); }
__asm__(".symver old_count, count@V1\n.symver new_count, count@@V2");
E
echo 'V1 { global: api; hook; data; count; local: *; }; V2 { global: count; } V1;' > exports
cat > main.c <<'E'
int api(int), count(void); extern int data;
int hook(void) { return 20; } int callback(void) { return 3; } int by_name(void) { return 0; }
int main(void) { data = 200; return !(api(1) == 225 && count() == 2); }
E
$CC -fPIC -shared api.c inner.c versions.c -Wl,--version-script=exports -o libx.so 2> log; test ! -s log
test "$(nm -D --defined-only libx.so | awk '$2 != "A" { print $3 }' | LC_ALL=C sort | xargs)" = 'api@@V1 count@@V2 count@V1 data@@V1 hook@@V1'
test -z "$(nm libx.so | grep unseen)"
$CC main.c -L. -lx -Wl,-rpath,'$ORIGIN' -o a; ./a; test -z "$(nm a | grep by_name)"
echo '{ by_name; };' > list
for option in -rdynamic -Wl,--dynamic-list=list; do
    $CC main.c -L. -lx $option -o a; nm -D a | grep -q 'T by_name'
done
# With semantic interposition, a call between the library's files reaches the program's definition.
echo 'int value(void) { return 1; }' > value.c; echo 'int value(void); int ask(void) { return value(); }' > ask.c
echo 'int ask(void); int value(void) { return 2; } int main(void) { return ask() != 2; }' > user.c
$CC -fPIC -fsemantic-interposition -shared value.c ask.c -o liby.so
$CC user.c -L. -ly -Wl,-rpath,'$ORIGIN' -o b; ./b
