typedef struct {
  int low, high;
} Pair;

kernel void mix(global long *wide, long big, float4 vector, Pair pair, global float *out, local int *shared) {
  int i = get_local_id(0);
  shared[i] = pair.low + i;
  barrier(CLK_LOCAL_MEM_FENCE);
  wide[i] += big;
  out[i] = vector[i] * shared[3 - i] + pair.high;
}

kernel void fill(global int *out, int stride) {
  int i = get_global_id(0);
  if (i % 2)
    out[i * stride] = i;
}

kernel void spin(volatile global int *flag) {
  while (!*flag) {}
}

kernel void chain(global int *first, global int *second, global int *third) {
  *first += 1;
  *second *= 10;
  third[0] += third[1];
}
