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

// Most work-groups end in one turn. Some are long, sleep, or lose a wave before a barrier. After the count of entries,
// each has the work-group, the wave's place in the hardware, and the time.
kernel void traceWaves(global int *trace) {
  int group = get_group_id(0) + 100 * get_group_id(1), rounds = group % 37 == 20 ? 3 : 2;
  for (int round = 0; round < rounds; round++) {
    if (get_local_id(0) % 64 == 0) {
      global int *entry = trace + 1 + 3 * atomic_inc(trace);
      entry[0] = group * 1000 + get_local_id(0);
#ifdef __GFX9__
      entry[1] = __builtin_amdgcn_s_getreg(4 | 31 << 11);
#endif
#ifndef __GFX12__
      entry[2] = __builtin_readcyclecounter();
#endif
    }
    if (group % 11 == 5 && get_local_id(0) < 64) return;
    if (group % 29 == 13) __builtin_amdgcn_s_sleep(1);
    for (volatile int delay = 0; delay < (group % 37 == 20 ? 3000 : 0); delay++) {}
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
