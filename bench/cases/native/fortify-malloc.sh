# _FORTIFY_SOURCE=2 knows the size of malloc(8).
set -e
cat > a.c <<'END'
#include <string.h>
#include <stdio.h>
#include <stdlib.h>
static char big[4096];
int main(int c,char**v){char*b=malloc(8);memcpy(b,big,c*9);puts(b);return 0;}
END
$CC -O2 -D_FORTIFY_SOURCE=2 a.c -o a
rc=0; ./a 2>err || rc=$?; echo rc=$rc; [ $rc = 134 ]
