// Lets a kernel run on the CPU, with a thread for each work-item, and log its variables.
#define __device__
#define __global__
#define __shared__ static

extern thread_local struct ThreadIdx { unsigned x; } threadIdx;
void __syncthreads();

struct Logged { const char *name; const void *bytes; int size; };

struct Call {
  Call(const char *function);
  ~Call();
  const char *function;
  Call *caller;
  int line = 0, count = 0;
  Logged variables[64];
};

// `when` is 'b' before a statement, and 'a' after it. Each of the `count` variables is a name, an address and a size.
void logCalls(Call &call, char when, int line, int count, ...);

typedef void Kernel(const int *in, const float *x, int *out, float *y, int n);
