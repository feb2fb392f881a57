# -mfunction-return=thunk-extern returns through the thunk.
set -e
echo 'int f(int x){return x+1;}' > a.c
$CC -O2 -mfunction-return=thunk-extern -c a.c; nm a.o | grep -q __x86_return_thunk
