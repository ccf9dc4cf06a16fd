int square(int x) {
  return x * x;
}

kernel void arms(global const int *in, global int *out) {
  local int tally[32];
  int id = get_local_id(0);
  if (id % 3 == 0) {
    tally[id] = -1;
  } else {
    if (id % 2 == 0)
      tally[id] = square(in[id]);
    else
      tally[id] = in[id];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[id] = tally[31 - id];
}
