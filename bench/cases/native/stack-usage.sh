# -fstack-usage gives each function's place, bytes and kind, and adds no debug information.
set -e
printf 'void use(char *);\nvoid fixed(void) { char b[400]; use(b); }\nvoid sized(int n) { char b[n]; use(b); }\n' > a.c
$CC -fstack-usage -c a.c
grep -Pq '^a.c:2:fixed\t4\d\d\tstatic$' a.su
grep -Pq '^a.c:3:sized\t\d+\tdynamic$' a.su
! readelf -SW a.o | grep debug_
