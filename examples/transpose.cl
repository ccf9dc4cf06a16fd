// Transposes a matrix of 64 by 64, in tiles of 32 by 32. It is correct, and wasteful.
kernel void transpose(global const float *in, global float *out) {
  local float tile[32][32];
  int x = get_local_id(0), y = get_local_id(1);
  int left = 32 * get_group_id(0), top = 32 * get_group_id(1);
  for (int row = y; row < 32; row += 8)
    tile[x][row] = in[64 * (top + row) + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int row = y; row < 32; row += 8)
    out[64 * (left + x) + top + row] = tile[x][row];
}
