# -mtls-dialect=gnu2, which is Fedora's default, uses TLS descriptors.
set -e
echo 'extern __thread int x; int f(void){return x;}' > a.c
$CC -O2 -fPIC -mtls-dialect=gnu2 -c a.c; objdump -r a.o | grep -q TLSDESC
