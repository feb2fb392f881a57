# -finstrument-functions, -pg, -mfentry and -fpatchable-function-entry make what their tools look for.
set -e
cat > a.c <<'END'
static inline __attribute__((always_inline)) int inner(int x) { return 2 * x; }
__attribute__((noinline)) int outer(int x) { return inner(x) + 1; }
int main(int count, char **words) { return outer(count) != 3; }
END
cat > trace.c <<'END'
#include <stdio.h>
void __cyg_profile_func_enter(void *function, void *caller) { putchar('('); }
void __cyg_profile_func_exit(void *function, void *caller) { putchar(')'); }
END
$CC -c trace.c
$CC -finstrument-functions a.c trace.o -o a
test "$(./a)" = '((()))'
test -z "$(objdump -d a | grep 'call.*<inner>')"
$CC -O2 -finstrument-functions-after-inlining a.c trace.o -o a
test "$(./a)" = '(())'
for form in '' -mfentry; do
    rm -f gmon.out
    $CC -pg $form -no-pie a.c -o a && ./a
    gprof -b -q a | grep -q ' 1  *outer'
done
$CC -fcf-protection -fpatchable-function-entry=5 -ffunction-sections -c a.c
readelf -SW a.o | grep __patchable_function_entries | grep -q WAL
readelf -rW a.o | grep -q 'R_X86_64_64 .*\.text\.outer + 4$'
