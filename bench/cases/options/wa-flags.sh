# -Wa,-mrelax-relocations=no leaves no relocation that a linker may relax.
set -e
echo 'extern int x; int f(void){return x;}' > a.c
$CC -O2 -fPIC -Wa,-mrelax-relocations=no -c a.c; ! objdump -r a.o | grep GOTPCRELX
