int larger(int a, int b) { return a > b ? a : b; }

__kernel void unset(__global int *out) {
  __local int shared[2];
  int own[2];
  int id = get_local_id(0);
  out[id] = 0;
  if (shared[id] == 0) out[1] = 1;
  if (own[id] == 0) out[2] = 1;
  if (own[1 - id] == 0) out[3] = larger(id, 1);
}
