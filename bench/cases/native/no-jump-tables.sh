# -fno-jump-tables leaves no indirect jump.
set -e
{ echo 'void g(int);void f(int x){switch(x){'; for i in 0 1 2 3 4 5 6 7 8; do echo "case $i:{void h$i(void);h$i();break;}"; done; echo '}g(1);}'; } > a.c
$CC -O2 -fno-jump-tables -c a.c; ! objdump -d a.o | grep 'jmp *\*'
