# -fno-plt calls through the GOT.
set -e
echo 'int g(void);int f(void){return g()+1;}' > a.c
$CC -O2 -fPIC -fno-plt -c a.c; objdump -r a.o | grep -q GOTPCREL
