KERNEL someLanes(int *out) {
  if (!bug || TID % 2 == 0) {
    out[TID] = 1;
    __syncthreads(); // error barrier-divergence
  }
  out[TID] += 2;
}
BUG(some_lanes) {
  Buffer<> out(128);
  someLanes<bug><<<1, 128>>>(out);
}

KERNEL unevenLoop(int *out, int n) {
  for (int i = bug ? TID : 0; i < n; i += 128) {
    out[TID] += i;
    __syncthreads(); // error barrier-divergence
  }
  out[TID] *= 3;
}
BUG(uneven_loop) {
  Buffer<> out(128);
  unevenLoop<bug><<<1, 128>>>(out, 140);
}

NOINLINE __device__ void exchange(int *out) {
  out[TID] += 1;
  __syncthreads(); // error barrier-divergence
  out[TID] += 1;
}
KERNEL barrierInCallee(int *out) {
  if (!bug || TID < 100) exchange(out);
  out[TID] *= 3;
}
BUG(barrier_in_callee) {
  Buffer<> out(128);
  barrierInCallee<bug><<<1, 128>>>(out);
}

KERNEL earlyReturn(int *out, int n) {
  if (bug && TID >= n) return;
  if (TID < n) out[TID] = 1;
  __syncthreads(); // warning barrier-divergence
  if (TID < n) out[TID] += 2;
}
BUG(early_return) {
  Buffer<> out(128);
  earlyReturn<bug><<<1, 128>>>(out, 100);
}

KERNEL waveReturns(int *out) {
  if (bug && TID >= 64) return;
  out[TID] = 1;
  __syncthreads(); // warning barrier-divergence
  out[TID] += 2;
}
BUG(wave_returns) {
  Buffer<> out(128);
  waveReturns<bug><<<1, 128>>>(out);
}

// In machine code this is an early return.
KERNEL insideTheBranch(int *out) {
  for (int half = 64; half > 32; half /= 2) {
    if (!bug || TID < half) {
      out[TID] += half;
      __syncthreads(); // error barrier-divergence
    }
  }
}
BUG(inside_the_branch) {
  Buffer<> out(128);
  insideTheBranch<bug><<<1, 128>>>(out);
}

// The waves are out of step from here on, and race at each later barrier. None of that is a finding.
KERNEL outOfStep(int *out) {
  __shared__ int tile[256];
  tile[TID] = TID;
  if (!bug || TID < 64) {
    __syncthreads(); // error barrier-divergence with +3: is at another barrier
  }
  int value = tile[255 - TID];
  __syncthreads();
  tile[TID] = value + 1;
  __syncthreads();
  out[TID] = tile[TID ^ 64];
}
BUG(out_of_step) {
  Buffer<> out(256);
  outOfStep<bug><<<1, 256>>>(out);
}

// Those that skip it go on to a barrier that stands before it.
KERNEL skippedAtLoopEnd(int *out, int rounds) {
  __shared__ int tile[256];
  for (int i = 0; i < rounds; i++) {
    tile[TID] = i;
    __syncthreads();
    out[TID] += tile[255 - TID];
    if (!bug || TID >= 128) __syncthreads(); // error barrier-divergence with -2
  }
}
BUG(skipped_at_loop_end) {
  Buffer<> out(256);
  skippedAtLoopEnd<bug><<<1, 256>>>(out, 3);
}

KERNEL returnsBeforeSeveral(int *out) {
  if (bug && TID >= 100) return;
  out[TID] = 1;
  __syncthreads(); // warning barrier-divergence
  out[TID] += 2;
  __syncthreads();
  out[TID] *= 3;
}
BUG(returns_before_several) {
  Buffer<> out(256);
  returnsBeforeSeveral<bug><<<1, 256>>>(out);
}

KERNEL raceOfItsOwn(int *out) {
  __shared__ int tile[128];
  tile[TID] = TID; // error data-race with +2
  if (!bug) __syncthreads();
  out[TID] = tile[127 - TID];
  if (!bug || TID % 2) __syncthreads(); // error barrier-divergence
  out[TID] += 1;
}
BUG(race_of_its_own) {
  Buffer<> out(128);
  raceOfItsOwn<bug><<<1, 128>>>(out);
}
