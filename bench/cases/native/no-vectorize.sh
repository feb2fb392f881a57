# -fno-vectorize stops the loop vectoriser.
set -e
echo 'void v(int*restrict a,int*restrict b){for(int i=0;i<1024;i++)a[i]+=b[i];}' > a.c
$CC -O2 -fno-vectorize -fno-slp-vectorize -c a.c; ! objdump -d a.o | grep -q padd
