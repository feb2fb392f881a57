# -w leaves standard error empty, since configure's probes and DejaGnu take any output for a failure.
set -e
echo 'void f(int*p){__asm__ volatile("lock; incl %0":"+m"(*p));}' > a.c
$CC -O2 -w -c a.c 2>err; cat err; [ ! -s err ]
