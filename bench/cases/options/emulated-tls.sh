# -femulated-tls changes the ABI of thread-locals.
set -e
echo '__thread int x; int f(void){return x;}' > a.c
$CC -O2 -femulated-tls -c a.c; nm a.o | grep -q emutls
