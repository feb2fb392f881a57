# Weak, common, local and thread-local symbols, aliases and indirect functions mean what they do in an ordinary link.
set -e
cat > one.c <<'E'
#include <stdlib.h>
#include <string.h>
#define CHECK(x) if (!(x)) exit(__LINE__)
__attribute__((weak)) int replaced(void) { return 1; }
int first_replaced(void) __attribute__((alias("replaced")));
__attribute__((weak)) int by_native(void) { return 1; }
__attribute__((weak)) int first_weak = 1;
extern int absent(void) __attribute__((weak)), present(void) __attribute__((weak));
char pool[4]; int after; long with_native; int initialised;
static int counter = 10; static int step(void) { return ++counter; }
extern __thread int own, foreign;
extern int other_name(int) __asm__("real_name"), picked(void), other_step(void), from_native(void), unprototyped();
extern int table[], *middle; extern const int limit;
void fill(void), *jump(int);
int called_by_native(void) { return 5; }
int main(void) {
    CHECK(replaced() == 2 && first_replaced() == 1 && by_native() == 3 && first_weak == 1);
    CHECK(!absent && present && present() == 4);
    after = 7; fill(); CHECK(after == 7 && pool[3] == 9 && initialised == 6);
    CHECK(step() == 11 && other_step() == 21 && step() == 12);
    own += 1; foreign += 1; CHECK(own == 2 && foreign == 31);
    CHECK(other_name(1) == 2 && picked() == 8 && unprototyped(2, 3) == 5);
    CHECK(from_native() == 5 && with_native == 77);
    CHECK(middle == &table[1] && table[limit] == 3 && jump(0) != jump(1));
}
E
cat > two.c <<'E'
#include <string.h>
int replaced(void) { return 2; }
__attribute__((weak)) int first_weak = 2;
int present(void) { return 4; }
char pool[400]; int initialised = 6;
void fill(void) { memset(pool, 9, sizeof pool); }
static int counter = 20; static int step(void) { return ++counter; }
int other_step(void) { return step(); }
__thread int own = 1;
int real_name(int x) { return x + 1; }
static int eight(void) { return 8; }
static int (*choose(void))(void) { return eight; }
int picked(void) __attribute__((ifunc("choose")));
int unprototyped(int a, int b) { return a + b; }
int table[] = {1, 2, 3}, *middle = &table[1]; const int limit = 2;
void *jump(int i) { static void *to[] = {&&a, &&b}; goto *to[i]; a: return table; b: return 0; }
E
cat > native.c <<'E'
int by_native(void) { return 3; }
long with_native; __thread int foreign = 30;
int called_by_native(void); int from_native(void) { with_native = 77; return called_by_native(); }
E
gcc -fcommon -c native.c
for flags in '' '-fno-pic -no-pie' '-fPIC -ffunction-sections -Wl,--gc-sections'; do
    $CC -w -fcommon $flags one.c two.c native.o -o a; ./a
    test -z "$(nm a | grep ' T other_step')"
done
