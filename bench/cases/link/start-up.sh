# Constructors keep their order, and tables that are gathered by section keep their entries.
set -e
cat > one.c <<'E'
#include <stdio.h>
__attribute__((constructor)) static void start(void) { printf("b"); }
__attribute__((destructor(200))) static void stop(void) { printf("f"); }
__attribute__((section("entries"))) int first = 1;
extern int __start_entries[], __stop_entries[];
int main(void) { for (int *it = __start_entries; it != __stop_entries; it++) printf("%d", *it); }
E
cat > two.c <<'E'
#include <stdio.h>
__attribute__((constructor)) static void start(void) { printf("c"); }
__attribute__((constructor(101))) static void early(void) { printf("a"); }
__attribute__((destructor)) static void stop(void) { printf("e"); }
__attribute__((section("entries"), used)) static int second = 2;
E
$CC one.c two.c -o a; test "$(./a)" = abc12ef
# A file's own function does not capture the calls that the back end makes for another.
echo '__attribute__((noinline)) static int memcpy(volatile int *x) { return *x; } int own(void) { int x = 1; return memcpy(&x); }' > own.c
echo 'int own(void); volatile long n = 3; int main(void) { char b[4]; __builtin_memcpy(b, "abc", n); return b[2] + own() != 100; }' > copy.c
$CC -w own.c copy.c -o a; ./a
# What the command line names stays, and so does a routine that only the back end calls.
echo 'void quit(int); void fill(char *, long); char b[99]; void begin(void) { fill(b, 99); quit(b[98] - 7); } int asked;' > begin.c
cat > runtime.c <<'E'
void quit(int status) { __asm__ volatile("syscall" :: "a"(60), "D"(status)); }
__attribute__((noinline)) void fill(char *p, long n) { volatile long size = n; __builtin_memset(p, 7, size); }
E
echo 'void *memset(void *p, int c, unsigned long n) { while (n) ((volatile char *)p)[--n] = c; return p; }' > memset.c
$CC -c -fno-stack-protector -mstackrealign begin.c runtime.c memset.c; ar rcs libm.a memset.o
$CC -nostdlib -static -Wl,-e,begin,-u,asked,--defsym=other=quit begin.o runtime.o libm.a -o b; ./b
nm b | grep -q ' asked$'
