// </code><img src="http://localhost/markup" onerror="document.title = 'markup'">
typedef struct {
  int id;
  float2 place;
} Particle;

kernel void holes(global float *matrix, global Particle *particles) {
  size_t at = get_global_id(0);
  if (at == 0) {
    matrix[3000000] = NAN;
    matrix[4194303] = -INFINITY;
    particles[2] = (Particle){7, (float2)(0.5f, -1.5f)};
  }
  if (at == 5)
    matrix[1 << 28] = 1;
}

kernel void stuck(volatile global int *flag) {
  local int tile[4][32];
  int i = get_local_id(1) * 32 + get_local_id(0);
  tile[i / 32][i % 32] = i * i;
  while (i == 100 && !*flag) {}
  barrier(CLK_LOCAL_MEM_FENCE);
  flag[1] = tile[0][i % 32];
}

kernel void racy(global int *out) {
  local int tile[128];
  int i = get_local_id(0);
  tile[i] = i;
  out[i] = tile[127 - i];
}
