// Ways from barrier to barrier. The first two kernels leave the running sums of each group's numbers.

#define START local uint sums[128]; uint me = get_local_id(0), mine = numbers[get_global_id(0)];
#define STEP(distance) { \
    sums[me] = mine; \
    barrier(CLK_LOCAL_MEM_FENCE); \
    if (me >= distance) mine += sums[me - distance]; \
    barrier(CLK_LOCAL_MEM_FENCE); \
  }

// The group's branches depend on its size and on an argument.
kernel void shared_branches(global uint *numbers, uint limit) {
  START
  for (uint distance = 1, trip = 0; distance < get_local_size(0); trip++) {
    if (trip % 3 == 1) continue;
    if (trip & 1) STEP(distance) else STEP(distance)
    if ((distance *= 2) > limit) break;
  }
  numbers[get_global_id(0)] = mine;
}

// Whole waves end before the others have met at their barriers.
kernel void early_return(global uint *numbers, uint limit) {
  START
  if (me >= limit) return;
  for (uint distance = 1; distance < limit; distance *= 2) STEP(distance)
  numbers[get_global_id(0)] = mine;
}

// A wave's first lane fails each guard, but later ones pass it by wrapping round. Their neighbours' marks must stay.
kernel void wrapping_guards(global uint *numbers, uint limit) {
  local uint marks[128];
  uint me = get_local_id(0);
  marks[me] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me - 5 < limit) marks[me] += 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  if ((int)(me + 0x7fffffed) < 0) marks[me] += 2;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) - 35 == limit) marks[me] += 4;
  barrier(CLK_LOCAL_MEM_FENCE);
  numbers[get_global_id(0)] = marks[get_local_size(0) - 1 - me];
}
