# qemu keeps x86's order whatever the code asks, so each access and barrier is compared with clang's.
set -e
{
    for type in char short int long; do
        for order in RELAXED ACQUIRE SEQ_CST; do echo "$type load_${type}_$order($type *p) { return __atomic_load_n(p, __ATOMIC_$order); }"; done
        for order in RELAXED RELEASE SEQ_CST; do echo "void store_${type}_$order($type *p, $type x) { __atomic_store_n(p, x, __ATOMIC_$order); }"; done
        for order in RELAXED ACQUIRE RELEASE ACQ_REL SEQ_CST; do
            for op in exchange_n fetch_{add,sub,and,or,xor,max,min}; do
                echo "$type ${op}_${type}_$order($type *p, $type x) { return __atomic_$op(p, x, __ATOMIC_$order); }"
            done
        done
        for orders in RELAXED,RELAXED ACQUIRE,ACQUIRE RELEASE,RELAXED ACQ_REL,ACQUIRE SEQ_CST,SEQ_CST; do
            echo "$type swap_${type}_${orders/,/_}($type *p, $type old, $type new) {
                __atomic_compare_exchange_n(p, &old, new, 0, __ATOMIC_${orders/,/, __ATOMIC_}); return old; }"
        done
    done
    for order in ACQUIRE RELEASE ACQ_REL SEQ_CST; do echo "void fence_$order(void) { __atomic_thread_fence(__ATOMIC_$order); }"; done
    echo "void signal_fence(void) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }"
} >atomics.c
ordering() {
    llvm-objdump-22 -d --no-show-raw-insn --no-leading-addr "$1" |
        grep -oP '^<\w+>|\b(ld(a|x|add|clr|eor|set|[su]m)\w*|st(l|x)\w*|cas\w*|swp\w*|dmb\s+\w+)(?=\s|$)' | uniq
}
for march in armv8-a armv8.1-a armv8.3-a; do
    $CC -march=$march -c atomics.c -o ours.o
    $CLANG --target=aarch64-linux-gnu -O2 -march=$march -mno-outline-atomics -c atomics.c -o theirs.o
    [[ $CC == clang* ]] || diff <(ordering ours.o) <(ordering theirs.o)
    (($(ordering theirs.o | wc -l) > 400))
done
