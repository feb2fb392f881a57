// Kernels that gain from groups of whole waves, and must not count on them.

#define WAIT barrier(CLK_LOCAL_MEM_FENCE)

// Halves `width` numbers until one is left, and gives back all that each step has left in the array.
#define TREE(name, type, width) \
  kernel void name(global uint *numbers, int argument) { \
    local type sums[131]; \
    int me = get_local_id(0); \
    sums[me + 3] = numbers[get_global_id(0)]; \
    WAIT; \
    for (int step = width / 2; step > 0; step >>= 1) { \
      if (me < step) sums[me + 3] += sums[me + step + 3]; \
      WAIT; \
    } \
    numbers[get_global_id(0)] = sums[me + 3]; \
  }
TREE(tree_of_ints, uint, 64)
TREE(tree_of_longs, ulong, 64)
TREE(tree_of_shorts, ushort, 64)
TREE(tree_of_any_width, uint, argument)

// Each row has its own first lanes. A negative bound lets none in.
kernel void row_starts(global uint *numbers, int bound) {
  local uint marks[3][64];
  int x = get_local_id(0), y = get_local_id(1);
  marks[y][x] = y;
  WAIT;
  if (x < bound) marks[y][x] += 10;
  WAIT;
  if (x < 3) marks[y][x + 4] += 100;
  WAIT;
  if (x == 0) marks[y][x + 9] += 1000;
  WAIT;
  numbers[get_global_id(1) * get_global_size(0) + get_global_id(0)] = marks[y][x];
}

// The id may wrap round, and the launch may have a dimension that this does not ask about.
kernel void count_visits(global uint *numbers, int first) {
  int id = get_global_id(0);
  if (id < first + 20) atomic_inc(&numbers[get_global_id(0) - get_global_offset(0)]);
}

kernel void fill_below(global uint *numbers, int bound) {
  int id = get_global_id(0);
  if (id < bound) numbers[id] = id;
}

// Both loops have an exit for the whole wave and one for each lane. Both counters are read afterwards.
kernel void count_trips(global uint *numbers, int limit) {
  uint id = get_global_id(0), left = id;
  int up = 0, down = 7;
  while (up < limit && left * left > 8) {
    left -= 3;
    up++;
  }
  for (left = id; left != 1 && down > -limit; down -= 3) left >>= 1;
  numbers[id] = 1000 * up + down;
}

// No lane of the later waves passes the first test, but all would pass the second.
kernel void nested_guards(global uint *numbers, int bound) {
  uint id = get_global_id(0), number = numbers[id];
  if (number < bound && number * number != 9) atomic_add(&numbers[id], 100);
}
