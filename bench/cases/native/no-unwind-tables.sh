# -fno-asynchronous-unwind-tables drops .eh_frame.
set -e
echo 'int g(int);int f(int x){return g(x)+1;}' > a.c
$CC -O2 -fno-asynchronous-unwind-tables -fno-unwind-tables -c a.c; ! readelf -SW a.o | grep -q eh_frame
