# Each version of DWARF, its 64-bit form and compressed sections can be linked and read. Without unwind tables, -g
# still describes frames.
set -e
for i in $(seq 200); do echo "static int inner_$i(int x) { return x * $i; } int outer_$i(int x) { return inner_$i(x) + 1; }"; done > a.c
echo '__thread int own; int main(void) { return outer_1(own) - 1; }' >> a.c
for flags in -gdwarf-2 -gdwarf-3 -gdwarf-4 -gdwarf-5 '-gdwarf-5 -gdwarf64' '-gdwarf-5 -gz'; do
    $CC $flags -c a.c
    readelf --debug-dump=info a.o | grep "Version: *${flags:8:1}" > /dev/null
    $CC a.o -o a && ./a
    llvm-dwarfdump-22 --verify --quiet a
    addr2line -e a "$(nm a | sed -n 's/ T outer_77$//p')" | grep 'a.c:77$'
done
readelf -SW a.o | grep -E 'debug_info .* C '
$CC -g -fno-asynchronous-unwind-tables -c a.c
readelf -SW a.o > sections
grep debug_frame sections && ! grep eh_frame sections
