kernel void reduction(global const float *values, global float *sums) {
  local float partial[256];
  int i = get_local_id(0);
  partial[i] = values[get_global_id(0)];
  for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < stride) partial[i] += partial[i + stride];
  }
  if (i == 0) sums[get_group_id(0)] = partial[0];
}
