// Checks what the functions of traced.ll have become. It is linked with --gc-sections.

#include <assert.h>
#include <stdint.h>
#include <string.h>

int outer(int), after_inlining(int), profiled(int), patched(int), prefixed(int);
extern char *__start___patchable_function_entries[], *__start_other_sites[], *__stop_other_sites[];

static char events[16];
static char *last_caller;
char *fentry_return;

static void note(void *function, char own, char other) {
    events[strlen(events)] = function == outer || function == after_inlining ? own : other;
}

void __cyg_profile_func_enter(void *function, void *caller) { note(function, '(', '['), last_caller = caller; }
void __cyg_profile_func_exit(void *function, void *caller) { note(function, ')', ']'), assert(caller); }
void mcount(void) { last_caller = __builtin_return_address(0); }
__asm__(".text\n.globl __fentry__\n__fentry__: movq (%rsp), %r11\nmovq %r11, fentry_return(%rip)\nret");

static int happened(const char *expected) {
    int is_same = strcmp(events, expected) == 0;
    memset(events, 0, sizeof events);
    return is_same;
}

int main(void) {
    assert(outer(0) == 7 && happened("()") && (uintptr_t)last_caller - (uintptr_t)main < 1000);
    assert(outer(4) == 8 && happened("([])"));
    assert(after_inlining(4) == 5 && happened("()"));
    assert(profiled(3) == 3 && (uintptr_t)last_caller - (uintptr_t)profiled < 32);

    char *site = __start___patchable_function_entries[0];
    assert(site == (char *)patched && memcmp(site, "\x0f\x1f\x44\x00\x00", 5) == 0 && fentry_return == site + 10);
    assert(__stop_other_sites - __start_other_sites == 1 && __start_other_sites[0] == (char *)prefixed - 11);
    assert(memcmp(__start_other_sites[0], "\x90\x90\x90\xfe\xca\x05\xc1\x4d\0\0\0", 11) == 0);
    assert(prefixed(9) == 9 && (uintptr_t)prefixed % 32 == 0);
}
