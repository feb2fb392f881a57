# force_align_arg_pointer and -mstackrealign align a 16-byte local although the caller's stack is off by 8.
cat > odd.s <<'END'
.globl call_on_odd_stack
call_on_odd_stack: call *%rdi
  ret
.section .note.GNU-stack,"",@progbits
END
cat > t.c <<'END'
#include <stdio.h>
int call_on_odd_stack(int (*)(void));
__attribute__((noinline)) int low_bits(void *volatile p) { return (long)p & 15; }
ATTRIBUTE int entry(void) { _Alignas(16) char cell[16]; return low_bits(cell); }
int main(void) { int off = call_on_odd_stack(entry); printf("misaligned by %d\n", off); return off != 0; }
END
bad=0
$CC '-DATTRIBUTE=__attribute__((force_align_arg_pointer))' t.c odd.s -o a && $CC -DATTRIBUTE= -mstackrealign t.c odd.s -o b || exit 1
./a || bad=1
./b || bad=$((bad + 2))
exit $bad
