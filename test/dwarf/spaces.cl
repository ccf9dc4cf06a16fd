// Pointers into every address space.
typedef struct {
  int count;
  char tag;
  int cells[4];
} Block;

__constant int primes[4] = {2, 3, 5, 7};

__attribute__((noinline)) int gather(__local int *near, __private int *own, __global int *far, int *any) {
  int sum = *near + *own + *far + *any;
  return sum; // in gather
}

__kernel void spaces(__global int *out, __local int *extra, int base) {
  __local Block block;
  __local int ring[32];
  int id = get_local_id(0);
  int own[3] = {id, id + 1, id + 2};
  float3 triple = (float3)(1.0f, 2.0f, id);
  __constant int *prime = &primes[id % 4];
  ring[id] = base + id;
  extra[id] = 50 + id;
  block.count = 9;
  block.cells[id % 4] = id % 4;
  barrier(CLK_LOCAL_MEM_FENCE);
  int sum = gather(&ring[31 - id], &own[id % 3], &out[id], &extra[id]);
  out[id] = sum + block.count + block.cells[base % 4] + *prime + triple.z; // at end
}
