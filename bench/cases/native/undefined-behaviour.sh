# -fsanitize=undefined reports each fault, a call through a pointer of the wrong type among them, and nothing else.
set -e
cat > a.c <<'END'
#include <limits.h>
#include <stdlib.h>
static long widen(long x) { return x; }
int table[4];
int main(int count, char **words) {
    int (*volatile wrong)(int) = (int (*)(int))widen;
    long (*volatile right)(long) = widen;
    int volatile one = 1;
    int *volatile nowhere = 0;
    switch (atoi(words[1])) {
    case 1: return INT_MAX + one;
    case 2: return table[3 + one];
    case 3: return one << 40 * one;
    case 4: return wrong(0);
    case 5: return *nowhere;
    }
    return right(table[one]);
}
END
$CC -w -fsanitize=undefined -fno-sanitize-recover=all a.c -o a
./a 0
case=0
for fault in 'signed integer overflow' 'index 4 out of bounds' 'shift exponent 40' 'incorrect function type' 'null pointer'; do
    if ./a $((++case)) 2>err; then exit 1; fi
    grep -q "$fault" err
done
$CC -w -fsanitize=undefined -save-temps a.c -o a
./a 4 2>&1 | grep -q 'incorrect function type'
$CC -w -fsanitize=undefined -fsanitize-trap=all a.c -o a
./a 0
if ./a 1; then exit 1; fi
