/* A little of everything that an option of the compiler can act on. It includes nothing, so that it compiles quickly. */

struct pair { char tag; long double value; };
struct small { int low : 3, high : 9; };
enum colour { RED, GREEN };

int zero = 0, tentative, table[64] = {1};
extern int outside;
_Thread_local int own_counter;
extern _Thread_local int outside_counter;
static const char unused[] = "unused";
const int sizes[] = {sizeof(struct pair), sizeof(enum colour), sizeof(L'x'), (char)-1};

void use(void *), first(void), second(void), third(void), fourth(void);
int printf(const char *, ...), next(int);
void *memcpy(void *, const void *, unsigned long);
double sqrt(double);

__attribute__((constructor)) static void start(void) { use(__FILE__); }
static int twice(int x) { return 2 * x; }
int exported(int x) { return x + (x + 1 > x); }
int tail(int x) { return next(twice(exported(x))); }
int indirect(int (*function)(int)) { return function(outside) + own_counter + outside_counter; }
void *address(void) { return first; }
int checked(int *pointer) { int value = *pointer; return pointer ? value : 7; }
int present(void) { int *pointer = &outside; return pointer != 0; }
int aliased(int *whole, float *real) { *whole = 1; *real = 2; return *whole; }
int leaf(int i) { volatile int cells[4]; cells[i] = i; return cells[0]; }
void frame(int size) { char large[9000], sized[size]; int scalar; use(large); use(sized); use(&scalar); }
void copy(struct pair *to, struct pair *from) { memcpy(to, from, sizeof *to); }
struct small fields(struct small in) { in.high++; return in; }
void add(int *restrict to, const int *restrict from) { for (int i = 0; i < 256; i++) to[i] += from[i]; }
void repeat(void) { for (int i = 0; i < 3; i++) next(i); }
double real(double a, double b) { return a != a ? 0 : sqrt(a * b + a) / 3 + 0.0; }
float _Complex product(float _Complex a, float _Complex b) { return a * b; }
int bits(unsigned long x) { return __builtin_popcountl(x) + __builtin_clzl(x); }
int count(void) { return __atomic_fetch_add(&zero, 1, __ATOMIC_SEQ_CST) + printf("%d\n", 1); }

void choose(int which) {
    switch (which) {
    case 0: first(); break;
    case 1: second(); break;
    case 2: third(); break;
    case 3: fourth(); break;
    case 4: __builtin_trap();
    }
    next(which);
}
