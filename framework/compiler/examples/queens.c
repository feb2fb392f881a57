// Counts the ways to place N queens on an N by N board. queens.ll is made from this file by
//     clang -O2 -Xclang -disable-llvm-passes -fno-discard-value-names -fno-ident -S -emit-llvm queens.c

#include <stdio.h>
#include <stdlib.h>

// Each mask has a bit for every square of this row that an earlier queen attacks in one direction.
static long solutions(unsigned row, unsigned columns, unsigned left, unsigned right) {
    if (columns == row) return 1;
    long count = 0;
    for (unsigned open = row & ~(columns | left | right); open; open &= open - 1) {
        unsigned queen = open & -open;
        count += solutions(row, columns | queen, (left | queen) << 1, (right | queen) >> 1);
    }
    return count;
}

int main(int argc, char **argv) {
    int size = argc > 1 ? atoi(argv[1]) : 12;
    if (size < 1 || size > 20) {
        fputs("usage: queens [1..20]\n", stderr);
        return 2;
    }
    printf("%d queens: %ld solutions\n", size, solutions((1u << size) - 1, 0, 0, 0));
    return 0;
}
