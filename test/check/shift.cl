void put(global int *values, int index) {
  values[index] = index;
}

kernel void shift(global int *out, global int *latest) {
  put(out, get_local_id(0) + 1);
  *latest = get_group_id(0);
}

// Whether the first load races is known only at the end: it might be a look at a flag.
kernel void total(global int *sum, int rounds) {
  for (int round = 0; round < rounds; round++) {
    if (get_group_id(0) == 0) sum[0] = round + 1;
    else sum[1] += sum[0];
  }
}

kernel void stall(volatile global int *flag) {
  while (*flag == 0) {}
}
