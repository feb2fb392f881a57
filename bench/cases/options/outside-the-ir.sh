# Options that reach LLVM's back end, but not the IR, take effect, even when the command line does not show them.
set -e
echo '__thread int x; __attribute__((constructor)) void f(void) { x++; }' > a.c
has() { pattern=$1; shift; $CC "$@" -c a.c && readelf -SsW a.o | grep -q "$pattern"; }
has emutls -femulated-tls
has __emutls_v -Xclang -femulated-tls
has '\.ctors' -fno-use-init-array
has '\.stack_sizes' -fstack-size-section
has llvm_bb_addr_map -fbasic-block-address-map
echo -femulated-tls > options.cfg
has emutls --config ./options.cfg
CCC_OVERRIDE_OPTIONS=+-femulated-tls has emutls
$CC -g -gsplit-dwarf -c a.c
test -s a.dwo
