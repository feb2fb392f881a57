// `PROGRAM N` commits the fault of that number. With 0 it commits none, though a careless optimiser would make one.

#include <pthread.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

int shared;
static volatile int sink;

APART static void *race(void *unused) { return shared++, unused; }

// Another thread writes `shared` meanwhile, so its load must stay under its condition.
APART static int read_if(const volatile int *is_wanted, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++)
        if (*is_wanted)
            sum += shared;
    return sum;
}

// The last pair is cut short, so the loads must not become wide ones that take in the gaps.
APART static int sum_of_firsts(const int *pairs, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += pairs[2 * i];
    return sum;
}

// With no trips, `flag` may be uninitialised, so its test must stay in the loop.
APART static void count_if(const int *flag, int count, const volatile int *is_wanted) {
    int own = *flag;
    for (int i = 0; i < count; i++)
        if (*is_wanted) {
            if (own)
                sink = i;
            else
                race(0);
        }
}

int main(int count, char **words) {
    int fault = atoi(words[1]), *volatile heap = calloc(127, sizeof(int)), *volatile fresh = malloc(sizeof(int));
    int *volatile stale;
    volatile int is_wanted = fault == 4;
    pthread_t thread;
    pthread_create(&thread, 0, race, 0);
    sink = read_if(&is_wanted, 50 * count) + sum_of_firsts(heap, 32 * count);
    pthread_join(thread, 0);
    is_wanted = fault == 3;
    count_if(fresh, 50 * count, &is_wanted);
    {
        int local = count;
        stale = &local;
        sink = *stale;
    }
    if (fault == 1)
        sink = heap[127];
    if (fault == 2)
        sink = *stale;
    free(heap);
    free(fresh);
    return 0;
}
