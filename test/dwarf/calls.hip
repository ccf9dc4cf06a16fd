// Functions that pass and return values in each way that the calling convention has.
#include <hip/hip_runtime.h>

#define CALLED __device__ __attribute__((noinline, used))

struct Packed { short low; char tag; int high; };
struct Mixed { int count; double weight; char tag; short steps[3]; };
struct Large { int cells[20]; };
struct Wrapped { double only; };
struct Built {
  char tag; double weight; int count;
  __device__ Built(int n) : tag('b'), weight(n + 0.5), count(n) {}
};
struct Counted {
  int copies;
  __device__ Counted(int n) : copies(n) {}
  __device__ Counted(const Counted &other) : copies(other.copies + 1) {}
};

struct Fields { char tag; unsigned kind : 3; int delta : 5; int whole; short tail : 7; float real; };
union Either { int words[3]; long wide; };
struct Flexible { int count; short items[]; };
typedef signed char Bytes __attribute__((ext_vector_type(4)));
typedef short Shorts __attribute__((ext_vector_type(3)));

CALLED Fields fields(int n) {
  return {'f', (unsigned)n, -n, 100 * n, (short)(-10 * n), n / 2.0f}; // fields
}
CALLED Either either(int n) {
  return {{n, n + 1, n + 2}}; // either
}
CALLED Flexible flexible(int n) {
  return {n}; // flexible
}
CALLED Bytes bytes(int n) {
  return {(signed char)n, 2, (signed char)-n, 4}; // bytes
}
CALLED Shorts shorts(int n) {
  return {(short)n, (short)-n, 3}; // shorts
}
CALLED bool isOdd(int n) {
  return n % 2; // isOdd
}
CALLED long wide(int n) {
  return -(1L << 40) * n; // wide
}
CALLED Packed packed(int n) {
  return {(short)-n, 'p', 3 * n}; // packed
}
CALLED Mixed mixed(int n) {
  return {n, n / 4.0, 'm', {1, (short)-n, 3}}; // mixed
}
CALLED Wrapped wrapped(int n) {
  return {n + 0.25}; // wrapped
}
CALLED Built built(int n) {
  return Built(n); // built
}
CALLED float4 vector(int n) {
  return make_float4(n, 2, 3, 4); // vector
}
CALLED Large large(int n) {
  Large result;
  for (int i = 0; i < 20; i++)
    result.cells[i] = n + i;
  return result; // large
}
CALLED Counted counted(int n) {
  return Counted(n); // counted
}

CALLED double weigh(signed char scale, Mixed m, Large l, Packed p, Counted c, Built b, float last) {
  return scale * (m.weight + m.steps[1] + l.cells[19] + p.high + c.copies + b.weight + b.count + last); // weigh
}

CALLED int position() { return 10000 * blockIdx.x + 100 * blockDim.x + threadIdx.x; }

CALLED int busy(int n, const int *in) {
  int a = in[0] + n, b = in[1] + 2 * n;
  int sum = packed(a).high;
  return sum + a * b;
}

__global__ void caller(int *out) {
  int id = threadIdx.x;
  int kept = out[id] + 7 * id;
  int sum = wide(id) >> 40; // start
  sum += busy(id, out) + wrapped(id).only + vector(id).x;
  sum += weigh(-2, mixed(id), large(id), Packed{1, 2, id}, counted(id), built(id), 0.5f);
  sum += fields(id).whole + either(id).words[2] + flexible(id).count + bytes(id).z + shorts(id).y + isOdd(id);
  out[64 + id] = sum + kept;
}

int main() {
  int *out;
  if (hipMalloc(&out, 128 * sizeof(int)) != hipSuccess || hipMemset(out, 0, 128 * sizeof(int)) != hipSuccess)
    return 1;
  caller<<<2, 8>>>(out);
  return hipDeviceSynchronize() != hipSuccess;
}
