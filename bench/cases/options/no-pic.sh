# -fno-pic needs no GOT.
set -e
echo 'extern int x; void g(void); void*f(void){x++;return g;}' > a.c
$CC -O2 -fno-pic -c a.c; ! objdump -r a.o | grep GOT
