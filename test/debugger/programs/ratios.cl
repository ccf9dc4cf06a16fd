kernel void ratios(global float *values) {
  float value = values[get_global_id(0)];
  float tenth = value * 0.1f;
  float ratio = tenth / (value - 5);
  values[get_global_id(0)] = ratio;
}
