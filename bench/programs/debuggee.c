/* What the debugger check steps through. That check names some of these lines by number. */
#include <stdio.h>

enum colour { RED, GREEN = 5, BLUE = -2 };
typedef struct point { int x, y; } point;

struct shape {
    const char *name;
    point corners[2];
    enum colour colour;
    unsigned filled : 1, layer : 5;
    union { float scale; unsigned bits; };
    int (*measure)(const struct shape *);
    struct shape *next;
};

int calls = 40;
_Thread_local int per_thread = 9;
__attribute__((noinline)) void report(int value) {
    printf("%d\n", value + calls++);
}

static inline __attribute__((always_inline)) void inner(int doubled) {
    report(doubled);
    calls++;
}

static inline __attribute__((always_inline)) void outer(int value) {
    inner(2 * value);
    calls++;
}

__attribute__((noinline)) int width(const struct shape *shape) {
    return shape->corners[1].x - shape->corners[0].x;
}

__attribute__((noinline)) int draw(struct shape copy, double zoom) {
    int total = 0, grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    for (int i = 0; i < 3; i++) total += grid[1][i];
    for (int i = 7; i < 8; i++) {
        outer(i + copy.measure(&copy));
        total += zoom;
    }
    return total;
}

int main(void) {
    struct shape box = {"box", {{1, 2}, {11, 22}}, BLUE, 1, 19, {1.5f}, width, NULL};
    box.next = &box;
    return draw(box, 2.5) != 17;
}
