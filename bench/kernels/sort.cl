#define RUN 512

// A bitonic sort of each run of keys, by a work-group of half that size.
kernel void sort(global int *keys) {
  local int run[RUN];
  int i = get_local_id(0);
  keys += get_group_id(0) * RUN;
  run[i] = keys[i];
  run[i + RUN / 2] = keys[i + RUN / 2];
  for (int size = 2; size <= RUN; size *= 2) {
    for (int stride = size / 2; stride > 0; stride /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      int low = 2 * i - (i & (stride - 1)), first = run[low], second = run[low + stride];
      if ((first > second) == ((low & size) == 0)) {
        run[low] = second;
        run[low + stride] = first;
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  keys[i] = run[i];
  keys[i + RUN / 2] = run[i + RUN / 2];
}
