KERNEL flagNeverSet(volatile int *flag) {
  if (BID == 1 && !bug) atomicExch((int *)flag, 1);
  if (BID == 0) {
    while (*flag == 0) {} // error deadlock in flag_never_set: 4-byte block
  }
}
HANG(flag_never_set) {
  Buffer<> flag(1);
  flagNeverSet<bug><<<2, 1>>>(flag);
}

KERNEL lockNotReleased(int *lock) {
  while (atomicCAS(lock, 0, 1) != 0) {} // error deadlock in lock_not_released
  if (!bug || BID != 1) atomicExch(lock, 0);
}
HANG(lock_not_released) {
  Buffer<> lock(1);
  lockNotReleased<bug><<<4, 1>>>(lock);
}

KERNEL spinBeforeBarrier(int *out) {
  __shared__ volatile int ready;
  if (TID == 0) ready = 0;
  __syncthreads();
  if (!bug && TID == 64) atomicExch((int *)&ready, 1);
  if (TID == 0) {
    while (ready == 0) {} // error deadlock in spin_before_barrier with +2: 'ready'
  }
  __syncthreads();
  if (bug && TID == 64) atomicExch((int *)&ready, 1);
  out[TID] = 1;
}
HANG(spin_before_barrier) {
  Buffer<> out(128);
  spinBeforeBarrier<bug><<<1, 128>>>(out);
}
