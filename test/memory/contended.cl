// Whole waves update one word, consecutive words and scattered words, while another worker does the same.
kernel void contended(global uint *totals) {
  uint t = get_local_id(0);
  // The compiler would leave a wave's update to one lane, if it saw that they all have one address.
  totals += t / get_local_size(0);
  for (uint round = 0; round < 500; round++) {
    uint ticket = atomic_inc(&totals[0]);
    atomic_add(&totals[1], ticket);
    atomic_max(&totals[2], ticket);
    atomic_add(&totals[64 + t], t);
    atomic_xor(&totals[3 + t * 7 % 5], ticket << t % 5);
    atomic_xor(&totals[3 + t * 7 % 5], ticket << t % 5);
  }
}
