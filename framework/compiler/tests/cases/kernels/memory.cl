// Consecutive accesses of each size, records, and addresses that only seem consecutive.

kernel void widths(global uchar *bytes, global ushort *words, global double *doubles, global float4 *records) {
  int i = get_global_id(0);
  float4 record = records[i];
  records[i] = (float4)(record.zxy + bytes[i], words[i]);
  doubles[i] += bytes[i]++ * words[i]--;
}

// The index wraps round in the middle of a wave.
kernel void wrapping(global uint *out) {
  uchar index = get_global_id(0) + 250;
  out[index] = get_global_id(0);
}
