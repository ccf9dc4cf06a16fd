// Its first argument names what to do. `survey` runs on both sides, so that stock gdb can say what to expect of it.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>
#include <vector>

struct Tag {
  int colour;

protected:
  int secret = 1;
};

struct Box : Tag {
  int count;
  float sides[2];
  union {
    int whole;
    short half;
  };
  Box *next;
  unsigned flag : 3;

private:
  int hidden = 2;
};

__host__ __device__ int twice(int x, Box box) {
  int doubled = 2 * x;
  doubled += box.count;
  return doubled; // in twice
}

__host__ __device__ int survey(int id) {
  Box box{};
  box.count = id + 5;
  box.sides[1] = 1.5f;
  box.next = &box;
  int row[3] = {id, 20, 30};
  int *cursor = row;
  int &last = row[2];
  char word[4] = {'a', 'b', 'c', 0};
  int sum = 0;
  sum = twice(3, box); // calls twice
  {
    int id = 99;
    row[1] += id; // hides id
  }
  return sum + *cursor + last + word[0];
}

__device__ int total;

__global__ void inspect(int *out) {
  out[threadIdx.x] = survey(threadIdx.x);
}

__global__ void mirror(int *out) {
  __shared__ int tile[128];
  int id = threadIdx.x;
  int next = 0; // sets next
  if (id % 2 == 0)
    next = id / 2; // even
  else
    next = 3 * id + 1;
  tile[id] = next;
  __syncthreads();
  out[id] = tile[127 - id]; // after the barrier
  if (id == 70)
    total = next;
}

__global__ void crowd(int *out) {
  out[0] = 0; // in the crowd
}

__global__ void spin(volatile int *flag) {
  while (*flag == 0)
    __builtin_amdgcn_s_sleep(1); // spins
}

__global__ void stray(int *out) {
  int *slot = threadIdx.x == 5 ? nullptr : out;
  *slot = 1; // faults
}

__global__ void overrun(int *out) {
  out[threadIdx.x + 1] = 1; // overruns
}

// What would pass for messages of either protocol, a byte that is no UTF-8, and a last line with no end.
void babble() {
  printf("Content-Length: 2\r\n\r\n{}\n^done\n*stopped,reason=\"exited\"\n(gdb) \n\xff caf\xc3\xa9\n");
  for (int line = 0; line < 5000; line++) printf("line %d of the flood\n", line);
  fprintf(stderr, "read %d\n", getchar());
  char folder[4096];
  printf("in %s with %s", getcwd(folder, sizeof folder), getenv("GREETING"));
}

int main(int argc, char **argv) {
  const char *mode = argv[1];
  if (!strcmp(mode, "host")) return survey(7) == 0;
  if (!strcmp(mode, "babble")) return babble(), argc;
  int *out;
  hipMalloc(&out, 128 * sizeof(int));
  hipMemset(out, 0, 128 * sizeof(int));
  if (!strcmp(mode, "inspect")) inspect<<<1, 32>>>(out);
  if (!strcmp(mode, "mirror")) mirror<<<1, 128>>>(out);
  if (!strcmp(mode, "crowd")) crowd<<<2500, 256>>>(out);
  if (!strcmp(mode, "spin")) {
    spin<<<1, 1>>>(out);
    dprintf(1, "launched\n");
  }
  if (!strcmp(mode, "stray")) stray<<<1, 8>>>(out);
  if (!strcmp(mode, "overrun")) overrun<<<1, 128>>>(out);
  std::vector<int> results(3);
  hipMemcpy(results.data(), out, 3 * sizeof(int), hipMemcpyDeviceToHost);
  printf("out[0] = %d\n", results[0]); // prints
  return 0;
}
