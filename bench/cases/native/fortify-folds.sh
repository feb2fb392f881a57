# Under _FORTIFY_SOURCE, a small copy that is safe, or whose room is unknown, is a move and not a checked call.
set -e
cat > a.c <<'END'
#include <string.h>
unsigned rd(const void*p){unsigned v;memcpy(&v,p,4);return v;}
void wr(void*p,unsigned v){memcpy(p,&v,4);}
void z(void*p){memset(p,0,16);}
END
$CC -O2 -D_FORTIFY_SOURCE=2 -c a.c; ! nm a.o | grep _chk
