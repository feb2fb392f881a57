// What the JIT must get right on AArch64. With LISTENER, this is the library that notes which code was flushed.

#ifdef LISTENER

char *flushed[2];

void __clear_cache(void *start, void *end) {
    flushed[0] = start, flushed[1] = end;
}

#else

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

extern char *flushed[2];
_Thread_local long own = 7;

static void *in_thread(void *step) {
    own += (long)step;
    return (void *)own;
}

static int right(void) { return 1; }
static int wrong(void) { return 0; }
static void *choose(unsigned long capabilities) { return capabilities & HWCAP_FP ? right : wrong; }
int chosen(void) __attribute__((ifunc("choose")));

static void at_exit(void) {
    printf("pages of %ld bytes\n", sysconf(_SC_PAGESIZE));
}

int main(void) {
    char *code = (char *)in_thread;
    assert(flushed[0] <= code && code < flushed[1]);

    pthread_t thread;
    void *result;
    own = 100;
    assert(pthread_create(&thread, NULL, in_thread, (void *)5) == 0 && pthread_join(thread, &result) == 0);
    assert(result == (void *)12 && own == 100 && chosen());
    return atexit(at_exit);
}

#endif
