// The functions that Heddle expands in place of calling a library.

kernel void elementary(global float8 *out, global const float *xs, global const float *ys) {
  size_t i = get_global_id(0);
  float x = xs[i];
  out[i] = (float8)(sin(x), cos(x), tan(x), exp(x), exp2(x), log(x), log10(x), pow(x, ys[i]));
}
