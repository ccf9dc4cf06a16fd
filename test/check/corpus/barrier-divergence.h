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
