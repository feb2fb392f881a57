// Division never traps, and the optimiser may not conclude from it that the divisor is not zero.

#define DIVIDE(T) \
  kernel void divide_##T(global long *out, global const long *in, long uniform_a, long uniform_b) { \
    size_t i = get_global_id(0); \
    T a = in[2 * i], b = in[2 * i + 1], c = uniform_a, d = uniform_b; \
    T##2 pair = (T##2)(a, c) / (T##2)(b, d); \
    out[6 * i] = pair.x; \
    out[6 * i + 1] = (T)(a % b); \
    out[6 * i + 2] = pair.y; \
    out[6 * i + 3] = i & 1 ? (T)(c % d) : 0; \
    out[6 * i + 4] = a / (T)0 + a % (T)0; \
    out[6 * i + 5] = b == 0 ? 7 : 8; \
  }

DIVIDE(char) DIVIDE(ushort) DIVIDE(int) DIVIDE(uint) DIVIDE(long) DIVIDE(ulong)
