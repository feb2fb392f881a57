# A symbol that files disagree on is an error that names both. IR that cannot be used costs only a warning.
set -e
fails() { if "$@" 2> log; then exit 1; fi; test ! -e a; }
echo 'int thing(void); int main(void) { return thing(); }' > main.c
echo 'int thing(void) { return 0; }' | tee first.c > second.c
echo 'int thing = 1;' > variable.c; echo '__thread int thing;' > local.c; echo 'extern int thing; int main(void) { return thing; }' > reader.c
$CC -c *.c
fails $CC main.o first.o second.o -o a; grep -q first.o log; grep -q second.o log
fails $CC main.o variable.o -o a; grep -q '`thing` is a variable in .*variable.o, but a function in .*main.o' log
fails $CC reader.o local.o -o a; grep -q 'thread-local variable in .*local.o, but a variable in .*reader.o' log
fails $CC main.o -o a; grep -q thing log

warns() { $CC main.o "$1" -o a 2> log; ./a; grep -q "warning: .*$2.*; linking its ordinary code" log; }
objcopy --dump-section .heddle.ir=ir.hdl first.o /dev/null; $HEDDLE opt ir.hdl | grep -q 'define.*@thing'
printf X | dd of=ir.hdl bs=1 seek=20 conv=notrunc status=none
objcopy --update-section .heddle.ir=ir.hdl first.o damaged.o; warns damaged.o 'damaged.o is damaged'
echo 'int other(void) { return 0; }' > other.c; $CC -c other.c
objcopy --redefine-sym other=thing other.o renamed.o; warns renamed.o 'renamed.o has been changed'
ld -r first.o other.o -o joined.o; warns joined.o 'joined.o has been changed'
$CC -mstack-protector-guard=global -c first.c; warns first.o 'stack-protector-guard'
$CC -fuse-ld=lld main.o second.o -o a 2> log; ./a; grep -q 'warning: ld.lld cannot tell' log
