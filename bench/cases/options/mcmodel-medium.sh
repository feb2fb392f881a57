# -mcmodel=medium reaches 6 GiB of zeroed data.
set -e
echo 'char a[3UL<<30],b[3UL<<30]; int s; int main(int c,char**v){a[c]=1;b[c]=2;s=c;return a[1]+b[1]+s-4;}' > a.c
$CC -O2 -mcmodel=medium a.c -o a; ./a
