# -Wframe-larger-than fails the compile under -Werror.
set -e
echo 'void g(char*);void f(void){char b[10000];g(b);}' > a.c
if $CC -O2 -Wframe-larger-than=1024 -Werror -c a.c 2>err; then exit 1; fi; grep -q 'stack frame size' err
