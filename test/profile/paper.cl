// Each line that ends in a name in brackets has its counts worked out in profile.test.ts.
int twice(int value) {
  return 2 * value; // [callee]
}

kernel void memory(global const int *in, global int *out) {
  int i = get_global_id(0);
  volatile global int *to = out;
  to[i] = 1; // [contiguous]
  to[i + 1] = 2; // [shifted]
  to[2 * i] = 3; // [every other]
  to[64 * i] = 4; // [strided]
  to[i & 1] = 5; // [two words]
  to[127 - i] = 6; // [reversed]
  ((volatile global int4 *)out)[i] = (int4)(7); // [wide]
  ((volatile global char *)out)[i] = 8; // [bytes]
  for (int turn = 0; turn < 4; turn++)
    to[i + 8 * turn] = 9; // [sliding]
  atomic_add(&out[32 * (i & 3)], 1); // [atomic]
}

kernel void banks(global int *out) {
  local int4 storage[33 * 16];
  volatile local int *tile = (local int *)storage;
  int i = get_local_id(0);
  tile[i] = 1; // [row]
  tile[2 * i] = 2; // [two-way]
  tile[32 * i] = 3; // [column]
  tile[33 * i] = 4; // [padded column]
  out[i] = tile[i / 8 * 32]; // [broadcasts]
  ((volatile local long *)tile)[i] = 5; // [longs]
  ((volatile local long *)tile)[2 * i] = 6; // [every other long]
  ((volatile local char *)tile)[i] = 7; // [chars]
  volatile int *either = i & 1 ? (volatile int *)tile : (volatile int *)out;
  either[16 * i] = 8; // [both memories]
}

// Any eight neighbours fill the banks, but lanes 0-3 and 20-23 both use the first half, and so on.
kernel void wideRead(global int4 *out) {
  local int4 tile[64];
  int i = get_local_id(0);
  tile[i] = (int4)(i); // [wide write]
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = tile[i ^ (i >> 2 & 4)]; // [wide read]
}

kernel void branches(global int *out) {
  volatile global int *to = out;
  int i = get_global_id(0);
  if (i % 4 == 0) // [all]
    to[i] = twice(i); // [quarter]
  else
    to[i + 128] += 3; // [the rest]
  for (int turn = 0; turn < i % 8; turn++)
    to[i] += turn; // [loop]
  if (to[i] < 0)
    to[i] = 9; // [never]
  if (i >= 100)
    return;
  to[i] ^= 1; // [first hundred]
}

kernel void faults(global int *out) {
  int i = get_global_id(0);
  out[i] = 1; // [before the fault]
  out[i + 1000000] = 2;
  out[i] = 3; // [after the fault]
}
