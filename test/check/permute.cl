// Bytes 4 to 7 of the permutation's source were never written.
__kernel void pick(__global int *out, int selectors) {
  __local volatile int unwritten;
  int picked, high = unwritten;
  __asm("v_perm_b32 %0, %1, %2, %3" : "=v"(picked) : "v"(high), "v"(0), "v"(selectors));
  if (picked & 0x101) *out = 1;
}
