# -fno-zero-initialized-in-bss puts a zero in .data.
set -e
echo 'int x=0;' > a.c
$CC -O2 -fno-zero-initialized-in-bss -c a.c; nm a.o | grep -q 'D x'
