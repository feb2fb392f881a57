# -S keeps the source's own assembly as text, from which build systems read sizes and offsets.
set -e
cat > a.c <<'END'
struct pair { char first; long second; };
asm(".globl seven; .text; seven: mov $7, %eax; ret");
int seven(void);
void offsets(void) { asm volatile("\n.ascii \"->SECOND %0\"" : : "i"(__builtin_offsetof(struct pair, second))); }
int main(void) {
  int x = seven();
  asm("inc %0 # counted" : "+r"(x));
  asm goto("cmp $8, %0; je %l1" : : "r"(x) : "cc" : right);
  return 1;
right:
  return 0;
}
END
$CC -fno-integrated-as -S a.c
grep -q '^[[:space:]]*\.ascii[[:space:]]*"->SECOND $8"' a.s
grep -q '# counted' a.s
gcc a.s -o a
./a
