set -e
[[ $CC == clang* ]] && exit
refused() {
    if echo "$2" | $CC "${@:3}" -x c -c - -o a.o 2>errors; then exit 1; fi
    grep -e "$1" errors
}
refused 'scalable\|vscale' '#include <arm_sve.h>
    svint32_t f(svint32_t a) { return svadd_s32_x(svptrue_b32(), a, a); }' -march=armv8-a+sve
refused 'the instruction `ptrue p0.b`' 'void f(void) { __asm__("ptrue p0.b"); }'
refused 'the directive `.pushsection`' 'void f(void) { __asm__(".pushsection .data; .popsection"); }'
refused 'assembly' '__asm__(".globl f; f: ret");'
refused 'strict-align' 'int f(int *p) { return *p; }' -mstrict-align
refused 'b_key\|bkey' 'void g(void); int f(void) { g(); return 1; }' -mbranch-protection=pac-ret+b-key
refused 'without `neon`\|fp-armv8' 'typedef int v __attribute__((vector_size(16))); void f(volatile v *p) { *p += *p; }' -mgeneral-regs-only
