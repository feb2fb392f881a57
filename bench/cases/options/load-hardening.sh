# -mspeculative-load-hardening masks loads.
set -e
echo 'int f(int*p,int i,int n){if(i<n)return p[i];return 0;}' > a.c
$CC -O2 -mspeculative-load-hardening -c a.c; objdump -d a.o | grep -q 'sar *$0x3f'
