// Runs on the host and on the device. With an argument, the host lists each value that a variable takes in each work-item.
#include <hip/hip_runtime.h>
#include <stdio.h>

#define BOTH __host__ __device__
#define CALLED BOTH __attribute__((noinline))

#ifdef __HIP_DEVICE_COMPILE__
#define NOTE(name) (void)0
#else
static int item;
#define NOTE(name) note(__func__, #name, &name, sizeof name)
static void note(const char *owner, const char *name, const void *bytes, int size) {
  printf("%d %s %s ", item, owner, name);
  for (int i = 0; i < size; i++) printf("%02x", ((const unsigned char *)bytes)[i]);
  printf("\n");
}
#endif
#define LET(type, name, value) type name = value; NOTE(name)

struct Pair { int first; float second; };
struct Small { short low; char tag; unsigned char level; };
struct Wide { long big; double real; int count; int spare; };
typedef float Four __attribute__((ext_vector_type(4)));
typedef short Shorts __attribute__((ext_vector_type(2)));

CALLED int leaf(int a, long b, char c, double d, bool flag, short e) {
  NOTE(a); NOTE(b); NOTE(c); NOTE(d); NOTE(flag); NOTE(e);
  LET(long, product, a * b);
  LET(int, mixed, (int)(product >> 3) + c + e);
  LET(double, half, d / 2);
  return flag ? mixed + (int)half : mixed - a;
}

CALLED Pair records(Pair pair, Small small, Wide wide) {
  NOTE(pair); NOTE(small); NOTE(wide);
  LET(Pair, result, (Pair{pair.first + small.low + small.tag + wide.count, pair.second + small.level + (float)wide.real + wide.big}));
  return result;
}

BOTH __forceinline__ int folded(int x, unsigned char y) {
  NOTE(x); NOTE(y);
  LET(int, shifted, x + 17);
  LET(int, masked, x & 0x3c);
  LET(long, extended, x);
  LET(unsigned, divided, (unsigned)x / 3u);
  LET(int, negated, -x);
  LET(int, halved, x >> 1);
  LET(unsigned, logical, (unsigned)x >> 1);
  LET(int, quotient, x / 4);
  LET(int, remainder, x % 5);
  LET(short, narrowed, (short)(x * 999));
  LET(long, widened, y);
  LET(bool, isNegative, x < 0);
  LET(bool, isSeven, x == 7);
  return x * y + masked;
}

CALLED int middle(int n, int uniform) {
  NOTE(n); NOTE(uniform);
  LET(int, before, n * 13 + uniform);
  LET(long, kept, (long)n * -77777777777 + 5);
  LET(float, third, n * 0.25f);
  LET(int, first, leaf(n, kept, 'a' + n, third, n & 1, -n));
  if (n % 3 == 0) {
    LET(int, inner, first ^ before);
    first = leaf(inner, 2, 3, 4, true, 5); NOTE(first);
  }
  return first + before + (int)(kept >> 9) + (int)third;
}

BOTH inline int body(int id, int seed, const int *in) {
  NOTE(id); NOTE(seed);
  LET(int, loaded, in[id]);
  LET(int, scalar, in[seed] + 3);
  LET(long, scalarWide, (long)scalar * 3000000007);
  LET(bool, isOdd, id & 1);
  LET(bool, isBig, scalar > 5);
  LET(char, letter, 'a' + loaded % 20);
  LET(short, tiny, loaded * -3);
  LET(double, real, loaded * 1.5);
  LET(float, constant, 2.5f);
  LET(double, wideConstant, -1e100);
  LET(long, negative, -5);
  LET(Four, four, (Four{1, (float)id, (float)loaded, (float)scalar}));
  LET(Shorts, shorts, (Shorts{tiny, (short)(id + 9)}));
  LET(Pair, pair, (Pair{loaded + 1, id * 0.5f}));
  LET(Small, small, (Small{tiny, letter, (unsigned char)(200 + id)}));
  LET(Wide, wide, (Wide{scalarWide % 1000 + id, real, scalar, 0}));
  LET(int, sum, folded(loaded - 40, id + 190));
  for (int i = 0; NOTE(i), i < id % 4 + seed; i++) {
    LET(int, term, in[i] * (id + 1));
    sum += term; NOTE(sum);
  }
  if (isOdd) {
    LET(int, odd, middle(id, scalar));
    sum += odd; NOTE(sum);
  } else {
    LET(Pair, even, records(pair, small, wide));
    sum -= even.first + (int)even.second; NOTE(sum);
  }
  shorts += shorts; NOTE(shorts);
  four *= four; NOTE(four);
  LET(int, last, middle(loaded, isBig));
  return sum + last + letter + tiny + (int)real + (int)(four.x + four.y + four.z + four.w) + shorts.x + shorts.y + (int)(scalarWide >> 20) + isOdd;
}

__global__ void kernel(int *out, const int *in, int seed) { // start
  out[threadIdx.x] = body(threadIdx.x, seed, in);
}

int main(int count, char **) {
  int in[8], *memory;
  for (int i = 0; i < 8; i++) in[i] = 11 * i + 3;
#ifndef __HIP_DEVICE_COMPILE__
  if (count > 1) {
    for (item = 0; item < 8; item++) body(item, 2, in);
    return 0;
  }
#endif
  if (hipMalloc(&memory, 2 * sizeof in) || hipMemcpy(memory, in, sizeof in, hipMemcpyHostToDevice)) return 1;
  kernel<<<1, 8>>>(memory + 8, memory, 2);
  return hipDeviceSynchronize();
}
