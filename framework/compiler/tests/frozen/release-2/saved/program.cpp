// What format 2 adds, as C++ spells it. It prints "178 31 49 5".

extern "C" int printf(const char *, ...);
extern "C" int total(int *sums, const int *terms, int count);
extern "C" int weigh(int kind, int amount);

namespace a_namespace {
struct a_base {
    virtual int area() const = 0;
};

template <typename a_parameter> struct a_template final : a_base {
    a_parameter side;
    explicit a_template(a_parameter side) : side(side) {}
    int area() const override { return side * side; }
};
}

__attribute__((noinline)) static int measure(const a_namespace::a_base &a_reference) {
    int an_optimized_local = a_reference.area();
    if (an_optimized_local < 10) throw an_optimized_local + 1;
    return an_optimized_local;
}

int main() {
    int sums[9] = {1, 2, 3, 4, 5, 6, 7, 8, 9}, terms[9] = {9, 9, 9, 9, 9, 8, 8, 8, 8};
    printf("%d %d ", total(sums, terms, 9), weigh(2, 20));
    try {
        printf("%d ", measure(a_namespace::a_template<int>(7)));
        measure(a_namespace::a_template<short>(2));
    } catch (int thrown) {
        printf("%d\n", thrown);
    }
}
