namespace n { enum class E : signed char { a = -1, b }; template <class T, int N> struct A { T v[N]; unsigned f : 3; virtual T get(int i) { return v[i]; } }; }
typedef float V __attribute__((vector_size(16)));
extern "C" int printf(const char *, ...);
thread_local int t = 3; long double wide = -1.5L; __int128 big = -((__int128)5 << 70); const char *names[] = {"a", "bc" + 1};
static int resolve_count; extern "C" int target() { return 1; } int other() __attribute__((weak, alias("target")));
__attribute__((constructor(200), section(".text.early"))) static void early() { resolve_count++; }
struct G { ~G(); }; struct Big { long a[5]; }; Big pass(Big);
int jump(int i) { static void *to[] = {&&x, &&y}; goto *to[i]; x: return 1; y: asm volatile("nop" : "+r"(i)); return i; }
V mix(V a, V b, int i) { V c = __builtin_shufflevector(a, b, 0, 5, 2, 7); c[i] = -c[1]; return a < b ? c : a * 2; }
int all(int *p, int n, n::E e) {
  G g; char buffer[n]; n::A<int, 2> a; Big b = {};
  try { pass(b); } catch (int k) { return k; }
  __atomic_fetch_max(p, n, __ATOMIC_ACQUIRE); __atomic_compare_exchange_n(p, &n, 4, 0, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE); __atomic_signal_fence(__ATOMIC_SEQ_CST);
  switch (n) { case 1: return t; case -9: return a.get(n) + (int)e; }
  for (int i = 0; __builtin_expect(i < n, 1); i++) printf("%d %f", buffer[i], i / 3.0);
  return n && *p;
}
