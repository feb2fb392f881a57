# The object is for the triple that is asked for, whatever the host.
set -e
echo 'int f(int x) { return x + 1; }' > a.c
machine() { pattern=$1; shift; $CC "$@" -c a.c && readelf -h a.o | grep -q "$pattern"; }
machine AArch64 --target=aarch64-linux-gnu
machine 80386 -m32
machine ELF32 -mx32
machine X86-64 -target x86_64-unknown-linux-musl
