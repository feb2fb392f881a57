# Whatever a linked program prints and however it ends, `heddle run` does the same, in its own process or not.
cat > new.cpp <<'END'
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>
static int live;
void *operator new(std::size_t size) { live++; return static_cast<char *>(std::malloc(size + 32)) + 32; }
void operator delete(void *block) noexcept { if (block) live--, std::free(static_cast<char *>(block) - 32); }
void operator delete(void *block, std::size_t) noexcept { operator delete(block); }
struct Noisy { int id; ~Noisy() { std::printf("end %d\n", id); } };
Noisy global{1};
thread_local Noisy local{2};
int main() {
    try { throw std::runtime_error(std::string(100, 'x')); } catch (const std::exception &) { std::printf("%d\n", live); }
    std::thread([] { local.id = 3; }).join();
    std::printf("%d %d\n", live, local.id);
}
END
cat > malloc.c <<'END'
#include <stdio.h>
#include <string.h>
static _Alignas(16) char heap[1 << 20];
static size_t used;
void *malloc(size_t size) { void *block = heap + used; used += (size + 15) & -16; return block; }
void *calloc(size_t count, size_t size) { return malloc(count * size); }
void *realloc(void *old, size_t size) { return old ? memmove(malloc(size), old, size) : malloc(size); }
void free(void *block) { (void)block; }
int main(void) {
    char *(*volatile copy)(const char *) = strdup;
    printf("%d\n", (size_t)(copy("text") - heap) < sizeof heap);
}
END
cat > argp.c <<'END'
#include <argp.h>
const char *argp_program_version = "version 7";
int main(void) { return argp_parse(0, 2, (char *[]){"a", "--version", 0}, 0, 0, 0) + 1; }
END
cat > itself.c <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
extern char __executable_start[], etext[], edata[], end[];
extern void (*__init_array_start[])(void), (*__init_array_end[])(void);
int data = 1, bss;
static void *pick(void) { __builtin_cpu_init(); return __builtin_cpu_supports("sse2") ? (void *)puts : 0; }
int say(const char *) __attribute__((ifunc("pick")));
__attribute__((constructor)) static void start(void) { bss++; }
int main(void) {
    Dl_info info;
    printf("%d ", dladdr(main, &info) && info.dli_fbase == __executable_start);
    printf("%d %d %d ", (char *)main < etext, (char *)&data < edata, (char *)&bss < end);
    printf("%d\n", __init_array_end - __init_array_start >= bss);
    return say("resolved") < 0;
}
END
cat > overflow.c <<'END'
int deep(volatile int *above) { volatile int here[100] = {*above}; return deep(here) + here[1]; }
int main(int count, char **arguments) { return deep(&count); }
END
cat > text.c <<'END'
__attribute__((section(".text.bytes"))) const unsigned char code[] = {0xb8, 7, 0, 0, 0, 0xc3};
int main(void) { int (*volatile call)(void) = (int (*)(void))code; return call(); }
END
cat > leave.c <<'END'
#include <pthread.h>
#include <stdio.h>
static void *outlive(void *first) { pthread_join((pthread_t)first, 0); puts("alone"); return 0; }
int main(void) { pthread_t other; pthread_create(&other, 0, outlive, (void *)pthread_self()); pthread_exit(0); }
END
cat > uncaught.cpp <<'END'
#include <cstdio>
#include <cstdlib>
#include <exception>
struct Noisy { ~Noisy() { std::puts("unwound"); } };
int main() {
    std::set_terminate([] { std::puts("terminated"); std::exit(9); });
    Noisy noisy;
    throw 1;
}
END
outcome() { "$@" 2> /dev/null; echo "status $?"; }
for source in *.c *.cpp; do
    $CLANG -w -O1 -Xclang -disable-llvm-passes -S -emit-llvm $source -o a.ll && $CLANG -w a.ll -lstdc++ -o a || exit 99
    outcome ./a > wanted
    for flag in -O0 -O2 -lresolv; do
        outcome "$HEDDLE" run $flag a.ll | diff wanted - || { echo "$source $flag"; exit 1; }
    done
done
