// Each wave notes when its turns came, so the buffer is a record of the schedule.
kernel void takeTickets(global int *next, global int *tickets) {
  for (int round = 0; round < 4; round++) {
    if (get_local_id(0) % 64 == 0) tickets[get_global_id(0) / 64 * 4 + round] = atomic_inc(next);
    for (volatile int delay = 0; delay < 20; delay++) {}
  }
}

// Work-groups stay until none has arrived for a long while. counts[1] is the most that were there at once.
kernel void countResidents(global volatile int *counts) {
  if (get_local_id(0) != 0) return;
  atomic_max(&counts[1], atomic_inc(&counts[0]) + 1);
  for (int seen = 0, quiet = 0; quiet < 200; quiet++) {
    if (counts[1] != seen) seen = counts[1], quiet = 0;
    __builtin_amdgcn_s_sleep(1);
  }
  atomic_dec(&counts[0]);
}

kernel void readClock(global long *times) {
  times[0] = __builtin_readcyclecounter();
  for (volatile int delay = 0; delay < 1000; delay++) {}
  times[1] = __builtin_readcyclecounter();
}
