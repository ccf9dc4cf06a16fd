// Transposes a matrix through shared memory. `wavebreak check` finds its two bugs.
#include <hip/hip_runtime.h>

constexpr int side = 16;

__global__ void transpose(const float *in, float *out) {
  __shared__ float tile[side][side];
  int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[y * side + x];
  out[y * side + x] = tile[x][y];
}

int main() {
  float *in, *out;
  hipMalloc(&in, side * side * sizeof(float));
  hipMalloc(&out, side * side);
  hipMemset(in, 0, side * side * sizeof(float));
  transpose<<<1, dim3(side, side)>>>(in, out);
  hipFree(in);
  hipFree(out);
}
