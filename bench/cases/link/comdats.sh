# Inline functions, their variables, templates, vtables and exceptions have one copy, also beside ordinary C++ objects.
set -e
cat > shared.h <<'E'
#include <cstdio>
extern int constructions;
struct Counted { int value; Counted(int); virtual ~Counted() {} virtual int get() const { return value; } };
inline Counted global(5);
inline int &count() { static int count = 0; return count; }
template <class T> struct Box { static inline T kept = T(++constructions); static int bump() { return ++count(); } };
struct Failure { int code; virtual ~Failure() {} };
int (*address_in_two())(), (*address_in_native())();
void fail_in_two(), fail_in_native();
E
cat > main.cpp <<'E'
#include "shared.h"
int constructions;
int main() {
    for (auto fail : (void (*[2])()){fail_in_two, fail_in_native}) try { fail(); } catch (Failure &it) { printf("%d ", it.code); }
    bool same = address_in_two() == Box<int>::bump && address_in_native() == Box<int>::bump;
    printf("%d %d %d %d %d", same, Box<int>::bump(), global.get(), constructions, Box<long>::kept > 0);
}
E
sed -i '1a #include <initializer_list>' main.cpp; sed -i 's/(void (\*\[2\])())//' main.cpp
for file in two native; do
    cat > $file.cpp <<E
#include "shared.h"
int (*address_in_$file())() { return Box<int>::bump; }
void fail_in_$file() { Failure it; it.code = Box<int>::bump() + !Box<long>::kept; throw it; }
E
done
echo 'Counted::Counted(int value) : value(value) { constructions++; }' >> two.cpp
$CXX -std=c++17 -c main.cpp two.cpp; g++ -std=c++17 -c native.cpp
for order in 'main.o two.o native.o' 'native.o two.o main.o'; do
    $CXX $order -o a 2> log; test ! -s log; test "$(./a)" = '1 2 1 3 5 2 1'
done
# A partial link leaves all of it to the final one.
$CXX -r -nostdlib main.o two.o -o both.o; g++ native.o both.o -o a; test "$(./a)" = '1 2 1 3 5 2 1'
