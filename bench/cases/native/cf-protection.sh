# -fcf-protection gives endbr64, and the note for IBT and SHSTK.
set -e
echo 'int f(int x){return x+1;}' > a.c
$CC -O2 -fcf-protection -c a.c
objdump -d a.o | grep -q endbr64; readelf -n a.o | grep -q 'IBT, SHSTK'
