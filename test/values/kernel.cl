typedef struct {
  int cells[20];
} Large;

Large ramp(int first) {
  Large result;
  for (int i = 0; i < 20; i++) result.cells[i] = first + i;
  return result;
}

__attribute__((noinline)) int both(__local int *near, __private int *own) {
  return *near + *own + get_local_size(0);
}

__kernel void show(__global int *out, __local int *extra, float scale) {
  __local int ring[8];
  int id = get_local_id(0);
  float4 quad = (float4)(1, 2, 3, id) * scale;
  __local int *near = &ring[id];
  int *any = &id;
  *near = 10 * id;
  extra[id] = -id;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = both(near, &id) + ramp(id).cells[1] + quad.w + *any;
}
