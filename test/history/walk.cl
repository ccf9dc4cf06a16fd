// A little of everything that a replay has to get right. Its results depend on the schedule and on the clock.
__attribute__((noinline)) uint stir(uint value, uint rounds) {
  uint kept[6];
  for (uint i = 0; i < 6; i++) kept[i] = value * (i + 3);
  for (uint i = 0; i < rounds; i++) kept[(value + i) % 6] ^= kept[i % 6] >> 3;
  return kept[value % 6];
}

kernel void walk(global uint *data, global uint *counter) {
  local uint tile[70], arrivals;
  uint t = get_local_id(0), id = get_global_id(0);
  if (t == 0) arrivals = 0;
  uint value = data[id];
  for (uint round = 0; round < 2; round++) {
    tile[t] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (value % 3 == 0)
      value += stir(tile[69 - t], t % 4);
    else
      value ^= atomic_inc(&arrivals);
    barrier(CLK_LOCAL_MEM_FENCE);
    value += atomic_add(counter, t) + (uint)__builtin_readcyclecounter();
    data[id * 7 % get_global_size(0)] = value;
  }
}
