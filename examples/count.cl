// Each work-group is meant to add one. Another can come between the load and the store.
kernel void count(global int *total) {
  *total += 1;
}
