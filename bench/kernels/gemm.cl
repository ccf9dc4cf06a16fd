// product = a times the transpose of b, from halves to floats. A work-group of 64 makes two tiles of 16 x 16, side by
// side: on the matrix cores if there are any, and else with a plain loop.
#ifdef __AMDGCN__
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

kernel void gemm(int n, global const half *a, global const half *b, global float *product) {
  int i = get_local_id(0), top = get_group_id(1) * 16, left = get_group_id(0) * 32;
#if defined(__gfx90a__)
  for (int tile = 0; tile < 2; tile++) {
    int column = left + tile * 16 + i % 16;
    float4 sums = 0;
    for (int k = i / 16 * 4; k < n; k += 16)
      sums = __builtin_amdgcn_mfma_f32_16x16x16f16(vload4(0, a + (top + i % 16) * n + k), vload4(0, b + column * n + k),
                                                   sums, 0, 0, 0);
    for (int e = 0; e < 4; e++) product[(top + i / 16 * 4 + e) * n + column] = sums[e];
  }
#else
  int column = left + i / 32 * 16 + i % 16, row = top + i / 16 % 2;
#if defined(__gfx1100__)
  float8 sums = 0;
  for (int k = 0; k < n; k += 16)
    sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(vload16(0, a + (top + i % 16) * n + k),
                                                      vload16(0, b + column * n + k), sums);
#else
  float sums[8] = {0};
  for (int k = 0; k < n; k++)
    for (int e = 0; e < 8; e++) sums[e] += vload_half((row + 2 * e) * n + k, a) * vload_half(column * n + k, b);
#endif
  for (int e = 0; e < 8; e++) product[(row + 2 * e) * n + column] = sums[e];
#endif
}
