# -mcx16 inlines a 16-byte compare-and-swap.
set -e
echo '__int128 x; int main(){return !__sync_bool_compare_and_swap(&x,0,1) || __atomic_load_n(&x,5)!=1;}' > a.c
$CC -O2 -mcx16 a.c -o a; ./a
