// Aborts on a file that starts with six particular bytes. Blind guessing would take 2^48 tries; a fuzzer that sees
// edges finds them one at a time.

#include <stdio.h>
#include <stdlib.h>

static volatile int progress;

static int matches(const unsigned char *input, int index, char wanted) {
    if (input[index] != wanted)
        return 0;
    progress++;
    return 1;
}

int main(int count, char **arguments) {
    unsigned char input[8] = {0};
    FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
    if (!file || fread(input, 1, sizeof input, file) < 6)
        return 1;
    if (matches(input, 0, 'h') && matches(input, 1, 'e') && matches(input, 2, 'd') && matches(input, 3, 'd') &&
        matches(input, 4, 'l') && matches(input, 5, 'e'))
        abort();
    return 0;
}
