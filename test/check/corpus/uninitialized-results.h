// Results that are computed from unwritten memory and have some known bits, and padding that looks the same.

#define FETCH(buffer) HIP(hipMemcpy(fetched, buffer, buffer.count * sizeof *buffer.data, hipMemcpyDeviceToHost))
static char fetched[1 << 14];

__global__ void knownBits(const int *in, int *masked, int *rounded, int *shifted, float *absolute, int *widened,
                          int *compared) {
  int value = in[TID];
  masked[TID] = value & 255;
  rounded[TID] = (value + 15) / 16 * 16;
  shifted[TID] = value << 24;
  absolute[TID] = fabsf(((const float *)in)[TID]);
  widened[TID] = ((const unsigned char *)in)[TID];
  compared[TID] = value > 3;
}
BUG(results_with_known_bits) {
  Buffer<> in(63, bug ? unset : zeros), masked(63), rounded(63), shifted(63), widened(63), compared(63);
  Buffer<float> absolute(63);
  knownBits<<<1, 63>>>(in, masked, rounded, shifted, absolute, widened, compared);
  FETCH(masked);   // warning uninitialized: host
  FETCH(rounded);  // warning uninitialized: host
  FETCH(shifted);  // warning uninitialized: host
  FETCH(absolute); // warning uninitialized: host
  FETCH(widened);  // warning uninitialized: host
  FETCH(compared); // warning uninitialized: host
}

__global__ void narrowResults(const _Float16 *in, _Float16 *halves, char *bytes, float *inPlace) {
  halves[TID] = in[TID] * 2;
  bytes[TID] = in[TID];
  inPlace[TID] = fabsf(inPlace[TID]);
}
BUG(narrow_results) {
  Buffer<_Float16> in(64, unset), halves(64);
  Buffer<char> bytes(64);
  Buffer<float> inPlace(64, bug ? unset : zeros);
  HIP(hipMemset(in, 0, 2 * (bug ? 63 : 64)));
  narrowResults<<<1, 64>>>(in, halves, bytes, inPlace);
  FETCH(halves);  // warning uninitialized: 2 uninitialized bytes
  FETCH(bytes);   // warning uninitialized: 1 uninitialized byte
  FETCH(inPlace); // warning uninitialized: host
}

KERNEL markBits(unsigned *bitmap, int n) {
  if (TID >= n) return;
  if (TID % 3 == 0) atomicOr(&bitmap[TID / 32], 1u << TID % 32);
  else if (!bug) atomicAnd(&bitmap[TID / 32], ~(1u << TID % 32));
}
__global__ void countBits(const unsigned *bitmap, int *count) {
  if (bitmap[TID * 3 / 32] >> (TID * 3 % 32) & 1) atomicAdd(count, 1);
}
BUG(bitmap_by_atomics) {
  Buffer<unsigned> bitmap(4, unset);
  Buffer<> count(1);
  markBits<bug><<<1, 128>>>(bitmap, 100);
  countBits<<<1, 34>>>(bitmap, count);
  FETCH(bitmap); // warning uninitialized: host
}

typedef _Float16 Halves4 __attribute__((ext_vector_type(4)));
typedef _Float16 Halves16 __attribute__((ext_vector_type(16)));
typedef float Floats4 __attribute__((ext_vector_type(4)));
typedef float Floats8 __attribute__((ext_vector_type(8)));
// It stores D[0][0] and D[0][5] of A * B. Column 5 of B comes from lane 5.
__global__ void multiplyTiles(const _Float16 *columns, float *good, float *bad) {
  _Float16 own = columns[TID % 16];
#if defined(__gfx942__) || defined(__gfx90a__)
  float result = __builtin_amdgcn_mfma_f32_16x16x16f16((Halves4)1, (Halves4)own, (Floats4)0, 0, 0, 0)[0];
#elif defined(__gfx1100__)
  float result = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32((Halves16)1, (Halves16)own, (Floats8)0)[0];
#else
  typedef _Float16 Halves2 __attribute__((ext_vector_type(2)));
  float result = __builtin_amdgcn_fdot2((Halves2)1, (Halves2)own, 0, false);
#endif
  if (TID == 0) *good = result;
  if (TID == 5) *bad = result;
}
BUG(matrix_product) {
  Buffer<_Float16> columns(16, unset);
  Buffer<float> good(1), bad(1);
  HIP(hipMemset(columns, 0, bug ? 10 : 32));
  multiplyTiles<<<1, 64>>>(columns, good, bad);
  FETCH(good);
  FETCH(bad); // warning uninitialized: host
}

template <class Key, class Value> struct KeyValue {
  Key key;
  Value value;
};
struct Nested {
  long count;
  KeyValue<short, double> pairs[3];
  unsigned ready : 1, level : 4;
  union {
    int small;
    double large;
  };
};
__global__ void fillNested(void *memory) {
  Nested *own = (Nested *)memory + TID;
  own->count = own->small = TID;
  own->ready = 0;
  own->level = TID;
  for (auto &pair : own->pairs) pair.key = pair.value = TID;
}
template <class Unit> __global__ void copyUnits(const Unit *from, Unit *to, int n) {
  for (int i = TID; i < n; i += 64) to[i] = from[i];
}
__global__ void copyNested(const void *from, void *to) { ((Nested *)to)[TID] = ((const Nested *)from)[TID]; }
CORRECT(padding_behind_void) {
  Buffer<Nested> first(8, unset), second(8, unset), third(8, unset);
  void *pinned;
  HIP(hipHostMalloc(&pinned, 8 * sizeof(Nested)));
  fillNested<<<1, 8>>>(first);
  copyUnits<<<1, 64>>>((char *)first.data, (char *)second.data, 8 * sizeof(Nested));
  copyUnits<<<1, 64>>>((int4 *)second.data, (int4 *)third.data, 8 * sizeof(Nested) / 16);
  copyNested<<<1, 8>>>(third, pinned);
  FETCH(first);
  FETCH(second);
  FETCH(third);
  EXPECT(third.at(3).pairs[2].key == 3);
  HIP(hipHostFree(pinned));
}

struct Small {
  char low : 3, high : 2;
  char next;
};
// It starts from an unwritten struct, so its padding is masked just as a result would be.
__global__ void editSmall(const Small *from, Small *to) {
  Small own = from[TID];
  own.low = own.high = own.next = TID;
  to[TID] = own;
}
CORRECT(bit_fields_of_a_copy) {
  Buffer<Small> from(64, unset), to(64, unset);
  editSmall<<<1, 64>>>(from, to);
  FETCH(to);
}
