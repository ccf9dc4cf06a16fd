__attribute__((noinline)) int probe(int level, int offset, float half_id) {
  return level + offset + half_id;
}

__attribute__((noinline)) int deeper(int offset, float half_id) {
  return 2 * probe(2, offset, half_id);
}

kernel void needles(global int *out) {
  uint id = get_global_id(0);
  long wide = (long)id << 31;
  out[id] = probe(1, id - 1000, id * 0.5f) + deeper(id - 1000, id * 0.5f) + wide % 7;
}
