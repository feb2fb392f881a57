// Canonicalising quiets a signalling NaN.
volatile union { unsigned long bits; double number; } in = {0x7ff0000000000001}, out;
int main(void) { out.number = __builtin_canonicalize(in.number); return !(out.bits >> 51 & 1); }
