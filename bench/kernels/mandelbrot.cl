// One rounding more or less changes the count of a pixel near the edge, and then no result could be checked.
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(float step, int limit, global int *counts) {
  int column = get_global_id(0), row = get_global_id(1), count = 0;
  float cx = column * step - 2, cy = row * step - 1.5f, x = 0, y = 0;
  for (; count < limit && x * x + y * y <= 4; count++) {
    float nextX = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = nextX;
  }
  counts[row * get_global_size(0) + column] = count;
}
