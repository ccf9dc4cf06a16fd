constant int weights[3] = {10, 20, 30};

int fetch(global const int *table, int index) {
  return table[index];
}

kernel void gather(global int *out, global const int *table, int stray) {
  local int tile[40];
  int item = get_local_id(0);
  int own[2] = {item, weights[item % 3]};
  tile[item] = 100 * get_group_id(0) + item;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item % 2 == 1) {
    int index = get_group_id(0) == 1 && item == 35 ? stray : item;
    own[0] += fetch(table, index);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = own[0] + own[1] + tile[39 - item];
}
