// Work-groups: barriers, both kinds of local memory, private memory that lives across a barrier, atomics, and a struct.

typedef struct { uint scale; uchar shift; } settings;

// Each item writes its neighbour's number, changed by each of `rounds` trips through local memory, and adds to a total.
kernel void rotate_ids(global uint *out, global uint *total, local uint *scratch, settings how, uint rounds) {
  local uint sum;
  uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);
  uint me = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
  size_t x = get_global_id(0) - get_global_offset(0);
  size_t item = x + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
  uint history[4] = {0}, number = me;
  if (me == 0)
    sum = 0;
  for (uint round = 0; round < rounds; round++) {
    history[(me + round) & 3] += number;
    scratch[me] = number;
    barrier(CLK_LOCAL_MEM_FENCE);
    number = scratch[(me + 1) % size];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  atomic_add(&sum, number);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me == 0)
    atomic_add(total, sum * get_work_dim());
  out[item] = (number * how.scale << how.shift) + history[me & 3];
}
