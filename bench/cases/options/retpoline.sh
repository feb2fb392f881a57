# -mretpoline leaves no indirect call.
set -e
echo 'int f(int(*g)(void)){return g()+1;}' > a.c
$CC -O2 -mretpoline -c a.c; if objdump -d a.o | grep 'call *\*'; then exit 1; fi
