typedef float real;

struct interval {
  int low;
  int high;
};

kernel void saxpy(global real *y, global const real *x, real a) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
}

kernel void reverse(global short *values, local char *padding, local short *tile) {
  size_t i = get_local_id(0);
  padding[i % 3] = 1;
  tile[i] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = tile[get_local_size(0) - 1 - i];
}

kernel void geometry(global uint *out) {
  if (get_global_linear_id() != 0) return;
  out[0] = get_work_dim();
  for (int axis = 0; axis < 3; axis++) {
    out[1 + axis] = get_num_groups(axis);
    out[4 + axis] = get_local_size(axis);
  }
}

kernel void values(global double *out, char c, ulong big, double d, float3 v, struct interval range) {
  out[0] = c;
  out[1] = big >> 60;
  out[2] = d;
  out[3] = v.x + v.y + v.z;
  out[4] = range.high - range.low;
}

kernel void speak(int n, float x) {
  printf("%s: %d%% %05.1f %#x %c %ld %v2hd\n", "total", -n, x, n, 'z', (long)n << 33, (short2)(n, -1));
}

kernel void overrun(global int *values, int stride) { values[get_global_id(0) * stride] = 1; }

kernel void spin(volatile global int *flag) {
  while (*flag == 0) {
  }
}
