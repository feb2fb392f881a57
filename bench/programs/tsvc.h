/* Stands between GCC's tsvc.h and its tests, joined in one file. It times each test's loop, without its set-up. */
#include <time.h>

static double started, stopped;

/* A virtual machine's clock of CPU time is not to be trusted over milliseconds. */
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

#define initialise_arrays(name) (initialise_arrays(name), started = now())
#define calc_checksum(name) (stopped = now(), calc_checksum(name))

static void run_timed(test_function_t test, const char *name, void *arguments) {
    struct args_t given = {.arg_info = arguments};
    real_t result = test(&given);
    printf("%a\n", result);
    fprintf(stderr, "%f\n", (stopped ? stopped : now()) - started);
}
#define run run_timed
