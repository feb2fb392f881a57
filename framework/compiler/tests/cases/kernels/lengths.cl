// Each work-item measures its vector in two ways, and normalises it.

#define MEASURE(T) \
  kernel void measure_##T(global T##4 *vectors, global T##2 *lengths) { \
    size_t i = get_global_id(0); \
    T##4 v = vectors[i]; \
    lengths[i] = (T##2)(length(v), distance(v, (T##4)(0))); \
    vectors[i] = normalize(v); \
  }

MEASURE(float) MEASURE(double)
