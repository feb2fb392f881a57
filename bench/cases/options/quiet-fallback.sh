# -w leaves standard error empty, since configure's probes and DejaGnu take any output for a failure.
set -e
echo 'void wide(void) { __asm__("vaddps %zmm0, %zmm0, %zmm0"); }' > a.c
$CC -O2 -w -c a.c 2>err; cat err; [ ! -s err ]
