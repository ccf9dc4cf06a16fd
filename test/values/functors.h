#define WIDTH 4
#define AT(row, column) out[(row) * WIDTH + (column)]
#define JOIN(a, b) a##b
#define TEXT(...) #__VA_ARGS__

__device__ inline void nothing() {
#ifdef NEVER
  __syncthreads();
#endif
}

__device__ __forceinline__ void inlinedNothing() {}

__device__ inline int twice(int x) { return 2 * x; }
