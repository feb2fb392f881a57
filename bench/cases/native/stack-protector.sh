# -fstack-protector-strong stops the overflow of a local array with SIGABRT.
set -e
cat > a.c <<'END'
__attribute__((noinline)) void fill(volatile char *p,int n){while(n--)*p++='A';}
__attribute__((noinline)) int f(int n){char b[16];fill(b,n);return b[0];}
int main(int c,char**v){return f(c*64)!='A';}
END
$CC -O2 -fstack-protector-strong a.c -o a
rc=0; ./a 2>err || rc=$?; echo rc=$rc; [ $rc = 134 ]; grep -q 'stack smashing' err
