# Assembly keeps the symbols that it names, though two files give the same names to their own.
set -e
for n in 1 2; do
    cat > module$n.c <<E
__attribute__((used)) static int own(void) { return $n; }
__asm__(".text\n.globl module$n\nmodule$n: .Lsame: jmp own");
E
    cat > inline$n.c <<E
__attribute__((used)) static int own = $n;
int inline$n(void) { int x; __asm__("movl own(%%rip), %0" : "=r"(x)); return x; }
E
    cat > operand$n.c <<E
static int own = $n;
int operand$n(void) { int x; __asm__("movl %1, %0\n addl named(%%rip), %0" : "=r"(x) : "m"(own)); return x; }
E
done
cat > main.c <<'E'
int module1(void), module2(void), inline1(void), inline2(void), operand1(void), operand2(void), named = 10;
int main(void) { return !(module1() + 10 * module2() == 21 && inline1() + 10 * inline2() == 21 && operand1() == 11 && operand2() == 12); }
E
$CC *.c -o a 2> log; ./a; test ! -s log
test -z "$(nm a | grep 'T operand')"
