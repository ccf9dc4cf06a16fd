kernel void scale(global float *values, float factor) {
  int i = get_global_id(0);
  float before = values[i];
  values[i] = before * factor;
}
