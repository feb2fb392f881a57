# -S is silent, and writes text that GNU as turns into the same program, even after an edit that moves all its code.
set -e
cat > a.cpp <<'END'
#include <stdexcept>
#include <stdio.h>
#include <string>
thread_local int depth = 3;
int odd asm("an odd-name") = 7;
__attribute__((section("my.table"), used)) static const char greeting[] = "grüß \"dich\"";
__attribute__((weak)) int absent();
template <class T> __attribute__((noinline)) T twice(T x) { return x + x; }
struct Noisy { ~Noisy() { puts("unwound"); } };
__attribute__((noinline)) int pick(int n) {
  Noisy noisy;
  switch (n) {
    case 0: return printf("%Lg\n", 1 / (n + 8.0L) - 1);
    case 1: return puts(twice(std::string("ab")).c_str());
    case 2: return printf("%d\n", depth++ + odd);
    case 3: return printf("%g\n", twice(n * 0.25));
    case 4: throw std::runtime_error(greeting);
  }
  return 0;
}
int main(int count, char **) {
  for (int n = count - 1; n < 6; n++)
    try { pick(n); } catch (const std::exception &error) { puts(error.what()); }
  return absent != nullptr;
}
END
for flags in "" "-g -fPIC -ffunction-sections -fcf-protection"; do
  $CXX $flags a.cpp -o direct
  ./direct > expected
  $CXX $flags -Werror -fno-addrsig -fno-integrated-as -S a.cpp 2> messages
  test ! -s messages
  as --fatal-warnings a.s -o a.o
  g++ a.o -o a
  ./a | cmp - expected
  sed 's/^\tret.\?$/\tnop\n&/; s/^\tpush/\tnop\n&/' a.s | as -o edited.o
  g++ edited.o -o edited
  ./edited | cmp - expected
done
grep -q 'my.table' a.s
grep -q 'dich' a.s
addr2line -e a "$(nm a | awk '$3 == "main" { print $1 }')" | grep -q 'a.cpp:21'
