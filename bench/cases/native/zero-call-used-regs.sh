# -fzero-call-used-regs=all-gpr clears registers before a return.
set -e
echo 'int f(int x,int y){return x*y;}' > a.c
$CC -O2 -fzero-call-used-regs=all-gpr -c a.c; objdump -d a.o | grep -q 'xor *%esi,%esi'
