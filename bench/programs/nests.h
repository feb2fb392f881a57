/* What a file of generated loop nests shares with nests.c, which runs them. */
#include <stddef.h>
#include <stdint.h>

enum { ARRAYS = 4 };

struct array {
    int size;      /* of an element; 0 if the nest has no such array */
    int is_real;
    int stride;    /* elements a trip; 0 for `k` */
    int past_n;    /* elements used from the start of trip `n - 1`, or 0 */
    int past_m;    /* the same for trip `m - 1` */
    int rows;      /* further runs of `n` elements */
    int least;     /* elements used whatever the trip count */
    int overlaps;  /* the earlier array that it may overlap, or -1 */
    int read_only;
};

/* `m` is at most `n`, `k` is 1 to 3, and `zero` is 0. */
typedef void nest_function(void *, void *, void *, void *, int n, int m, int k, int zero);

struct nest {
    nest_function *run;
    struct array arrays[ARRAYS];
};

extern const struct nest nests[];
extern const int nest_count;

void observe(uint64_t);
void observe_real(double);

static inline int whole_float(float x) { return x > -1e6f && x < 1e6f ? (int)x : 0; }
static inline int whole_double(double x) { return x > -1e6 && x < 1e6 ? (int)x : 0; }
