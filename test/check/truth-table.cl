// The table is (a & c) | b. Where b is set, it does not matter that a was never written.
__kernel void merge(__global int *out, int b) {
  __local volatile int unwritten;
  int merged, a = unwritten;
  __asm("v_bitop3_b32 %0, %1, %2, %3 bitop3:0xec" : "=v"(merged) : "v"(a), "v"(b), "v"(1));
  if (merged & 1) *out = 1;
}
