kernel void histogram(global const int *values, global int *bins) {
  atomic_inc(&bins[values[get_global_id(0)] & 255]);
}
