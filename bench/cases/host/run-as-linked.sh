# `heddle run` behaves as the linked program does: section bounds, .ctors, libc's variables, and signals.
cat > a.cpp <<'END'
#include <csignal>
#include <cstdio>
#include <unistd.h>
inline int a __attribute__((section("table"), used)) = 1;
inline int b __attribute__((section("table"), used)) = 2;
int c __attribute__((section("table"), used)) = 4;
extern int __start_table[], __stop_table[];
static void early() { std::puts("constructed"); }
__attribute__((section(".ctors"), used)) static void (*hook)() = early;
int opterr = 0;
int main() {
    int sum = 0;
    for (int *p = __start_table; p < __stop_table; p++) sum += *p;
    char name[] = "a", flag[] = "-z", *arguments[] = {name, flag, nullptr};
    std::printf("%d %c\n", sum, getopt(2, arguments, "y"));
    std::fflush(stdout);
    std::raise(SIGSEGV);
}
END
$CLANG --driver-mode=g++ -std=c++17 -O0 -S -emit-llvm a.cpp && $CLANG --driver-mode=g++ a.ll -o a || exit 1
outcome() { "$@" > out 2> errors; echo "$? $(cat out) $(grep -c invalid errors)"; }
want=$(outcome ./a) got=$(outcome "$HEDDLE" run a.ll)
echo "wanted $want; got $got"
test "$want" = "$got"
