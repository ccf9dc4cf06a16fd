// One function with many kinds of control flow. The CPU runs it for each id, and then the GPU does, once for each id.
#include <hip/hip_runtime.h>

__host__ __device__ int sign(int x) {
  if (x < 0)
    return -1;
  if (x > 0)
    return 1;
  return 0;
}

__host__ __device__ int depth(int n) {
  int below = 0;
  if (n > 0)
    below = depth(n - 1);
  return below + 1;
}

__host__ __device__ int walk(int id) {
  int sum = 0;
  if (id % 2 == 0) {
    sum += sign(id - 4);
    sum += 100;
  } else {
    sum += 200;
    sum += depth(id % 3);
  }
  if (id == 1)
    sum += 1;
  else if (id == 2)
    sum += 2;
  else if (id > 5 && id % 3 != 0)
    sum += 3;
  else
    sum += 4;
  for (int round = 0; round < id; round++) {
    if (round == 1)
      continue;
    if (round + id == 9)
      break;
    sum += round;
  }
  switch (id % 4) {
  case 0:
    sum += 10;
    break;
  case 1:
    sum += 20;
  case 2:
    sum += 30;
    break;
  default:
    sum += 40;
  }
  if (id == 3)
    return sum;
  int left = id % 3;
  while (left > 0) {
    int inner = 0;
    do {
      inner++;
    } while (inner < left);
    left--;
  }
  sum += id < 4 ? 5 : 6;
  return sum;
}

__global__ void walkAll(int *out) {
  out[threadIdx.x] = walk(threadIdx.x);
}

int main() {
  const int count = 8;
  int *out;
  hipMalloc(&out, count * sizeof(int));
  for (int id = 0; id < count; id++) walk(id);
  for (int id = 0; id < count; id++) walkAll<<<1, count>>>(out);
  return hipDeviceSynchronize();
}
