# gdb prints a library's containers, calls a method, and finds the dynamic type, a virtual base and a template's argument.
set -e
cat > a.cc <<'X'
#include <map>
#include <vector>
struct Root { int root = 5; };
struct Base : virtual Root { virtual ~Base() {} int base = 1; };
struct Derived : Base { int own = 27; __attribute__((used)) int get() { return own; } };
template <int N> struct Fixed { int cells[N]; };
__attribute__((noinline)) void stop(void *, void *, void *, void *, void *) { __asm__ volatile("" ::: "memory"); }
Base *volatile pointer;
int main() {
    std::map<int, int> map{{1, 2}};
    std::vector<short> sizes{4, 6};
    Derived derived;
    Fixed<3> fixed{{7, 8, 9}};
    pointer = &derived;
    static void (*volatile call)(void *, void *, void *, void *, void *) = stop;
    call(&map, &sizes, &derived, &fixed, 0);
    return map.size() - 1;
}
X
$CXX -g a.cc -o a
llvm-dwarfdump-22 --verify --quiet a
gdb -nx -batch -ex 'break stop' -ex run -ex up -ex 'print map' -ex 'print sizes' -ex 'print derived.root' -ex 'set print object on' \
    -ex 'print *pointer' -ex 'ptype fixed' -ex 'ptype derived' a > log 2>&1
cat log
grep -qF '{[1] = 2}' log; grep -qF '{4, 6}' log; grep -qF '$3 = 5' log; grep -q '^$4 = (Derived) .*own = 27' log
grep -qF 'Fixed<3>' log; grep -qF 'int get(void);' log
