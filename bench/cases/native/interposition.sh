# Under -fsemantic-interposition an exported function is neither inlined nor summarised, so a library uses the
# program's own level() and note().
cat > lib.c <<'END'
int noted;
int level(void) { return 1; }
__attribute__((noinline)) void note(void) {}
int report(void) { noted = 0; note(); return level() * 10 + noted; }
END
cat > main.c <<'END'
#include <stdio.h>
extern int noted; int report(void);
int level(void) { return 7; }
void note(void) { noted = 3; }
int main(void) { int r = report(); printf("%d\n", r); return r != 73; }
END
$CC -fPIC -fsemantic-interposition -shared lib.c -o libr.so && $CC main.c ./libr.so -o t || exit 1
./t
