// Shuffles that read a lane which has nothing to give, and correct programs whose surplus lanes do the same.
#include <hip/hip_cooperative_groups.h>

#define LANE (TID % warpSize)

KERNEL fromReturnedLane(int *out) {
  if (bug && TID < 8) return;
  int first = __shfl(TID + 100, 0); // error inactive-lane with +1: lane 0, which has returned
  if (TID == 12) *out = first;
}
BUG(shuffle_from_returned_lane) {
  Buffer<> out(1);
  fromReturnedLane<bug><<<1, 64>>>(out);
  out.at(0);
}

KERNEL smallestOfFew(int *out) {
  int least = TID + 1;
  for (int step = bug ? warpSize / 2 : 8; step > 0; step /= 2)
    least = min(least, __shfl_down(least, step)); // error inactive-lane with +1: partial wave of 16
  if (TID == 0) *out = least;
}
BUG(minimum_in_partial_wave) {
  Buffer<> out(1);
  smallestOfFew<bug><<<1, 16>>>(out);
  EXPECT(out.at(0) == !bug);
}

// The first step that goes wrong is the one to name.
KERNEL largestOfTail(double *out, int n) {
  if (bug && TID >= n) return;
  double most = TID < n ? -1.0 - TID : -1e9;
  most = fmax(most, __shfl_xor(most, 8)); // error inactive-lane with +4: is stored for the host
  most = fmax(most, __shfl_xor(most, 4));
  most = fmax(most, __shfl_xor(most, 2));
  most = fmax(most, __shfl_xor(most, 1));
  if (TID == 0) *out = most;
}
BUG(maximum_after_return) {
  double *out;
  HIP(hipHostMalloc(&out, sizeof *out));
  largestOfTail<bug><<<1, 16>>>(out, 7);
  HIP(hipDeviceSynchronize());
  HIP(hipHostFree(out));
}

KERNEL sumOfTail(float *out, int n) {
  if (bug && TID >= n) return;
  float sum = TID < n ? TID : 0;
  for (int step = warpSize / 2; step > 0; step /= 2) sum += __shfl_down(sum, step); // warning inactive-lane
  if (TID == 0) *out = sum;
}
BUG(sum_after_return) {
  Buffer<float> out(1);
  sumOfTail<bug><<<1, 64>>>(out, 20);
  EXPECT(out.at(0) == 190);
}

KERNEL flagInBranch(int *out) {
  int isReady = TID + 1;
  if (!bug) isReady = __shfl(isReady, 0);
  if (TID % 2 == 0) return;
  if (bug) isReady = __shfl(isReady, 0); // error inactive-lane with +1: decides a branch
  if (isReady) out[TID] = 1;
}
BUG(shuffle_decides_branch) {
  Buffer<> out(32);
  flagInBranch<bug><<<1, 32>>>(out);
}

KERNEL endsOfRuns(const int *keys, int *ends, int n) {
  if (TID >= n) return;
  int next = __shfl_down(keys[TID], 1); // error inactive-lane with +2: decides a branch
  if (!bug && TID == n - 1) next = -1;
  if (next != keys[TID]) ends[keys[TID]] = TID;
}
BUG(neighbour_past_the_end) {
  Buffer<> keys(32, counting), ends(32);
  endsOfRuns<bug><<<1, 32>>>(keys, ends, 20);
}

KERNEL appendOdd(int *count, int *out) {
  if (TID % 2 == 0) return;
  int start = 0;
  if (TID == 1) start = atomicAdd(count, 16);
  start = __shfl(start, bug ? 0 : 1); // error inactive-lane with +1: is used in an address
  out[start + TID / 2] = TID;
}
BUG(shuffle_in_address) {
  Buffer<> count(1), out(16);
  appendOdd<bug><<<1, 32>>>(count, out);
}

KERNEL throughShared(int *out) {
  __shared__ int products[4];
  int product = TID % 2 + 1;
  for (int step = 1; step < (bug ? 16 : 8); step *= 2)
    product *= __shfl_xor(product, step); // error inactive-lane: partial wave of 8
  if (LANE == 0) products[TID / warpSize] = product;
  __syncthreads();
  if (TID == 3) *out = products[64 / warpSize];
}
BUG(last_wave_is_partial) {
  Buffer<> out(1);
  throughShared<bug><<<1, 72>>>(out);
  out.at(0);
}

KERNEL inTile(int *out) {
  auto tile = cooperative_groups::tiled_partition<16>(cooperative_groups::this_thread_block());
  if (bug && tile.thread_rank() == 15) return;
  out[TID] = tile.shfl(TID, 15); // error inactive-lane: lane 15
}
BUG(shuffle_in_tile) {
  Buffer<> out(16);
  inTile<bug><<<1, 16>>>(out);
  out.at(0);
}

KERNEL byBuiltins(int *out) {
  if (bug && TID % 2) return;
  out[TID] = __builtin_amdgcn_ds_swizzle(TID, 0x041f);                   // error inactive-lane: lane 1
  out[32 + TID] = __builtin_amdgcn_mov_dpp(TID, 0xb1, 0xf, 0xf, false); // error inactive-lane: lane 1
  out[64 + TID] = __builtin_amdgcn_ds_permute(4 * (TID ^ 1), TID);       // error inactive-lane: no active lane sends
  out[96 + TID] = __builtin_amdgcn_readlane(TID, bug ? 20 : 15);         // error inactive-lane: lane 20
}
BUG(shuffle_builtins) {
  Buffer<> out(128);
  byBuiltins<bug><<<1, 16>>>(out);
  for (int row = 0; row < 4; row++) out.at(32 * row);
}

// Each of these is twice as wide as the wave.
KERNEL widerThanWave(int *out) {
  int width = bug ? 2 * warpSize : warpSize, sum = TID, twice = TID;
#pragma unroll
  for (int step = width / 2; step > 0; step /= 2) {
    sum += __shfl_xor(sum, step, width); // error inactive-lane on RDNA: wider than the wave
    twice += __shfl_down(twice, step);   // error inactive-lane on RDNA: its own value
  }
  if (TID == 0) out[0] = sum;
  if (TID == 0) out[1] = twice;
  int first = __shfl(TID, 0, width); // error inactive-lane on RDNA: width 64
  if (TID == warpSize) out[2] = first;
}
BUG(wider_than_the_wave) {
  Buffer<> out(3);
  widerThanWave<bug><<<1, 128>>>(out);
  for (int index = 0; index < 3; index++) out.at(index);
}

// The optimiser merges this ballot with the comparison in its caller.
template <bool bug> __device__ int votesBelow(bool vote) {
  if (!bug) return __popcll(__ballot(vote) & ((1ull << LANE) - 1));
  unsigned votes = __ballot(vote); // error inactive-lane on CDNA: cut to 32 bits
  return __popc(votes & ((1u << LANE % 32) - 1));
}
KERNEL rankPositive(const int *in, int *ranks) { ranks[TID] = votesBelow<bug>(in[TID] > 0); }
BUG(ballot_in_helper) {
  Buffer<> in(64, counting), ranks(64);
  rankPositive<bug><<<1, 64>>>(in, ranks);
  ranks.at(40);
}

KERNEL rankOdd(int *ranks, int *count) {
  std::conditional_t<bug, unsigned, unsigned long long> odd;
  odd = __ballot(TID % 2); // error inactive-lane on CDNA with +1: cut to 32 bits
  ranks[TID] = __popcll(odd & ((1ull << LANE) - 1));
  int all = bug ? __popc(__ballot(TID != 3)) : 0; // warning inactive-lane on CDNA: cut to 32 bits
  if (TID == 0) *count = all;
}
BUG(ballot_is_cut) {
  Buffer<> ranks(64), count(1);
  rankOdd<bug><<<1, 64>>>(ranks, count);
  ranks.at(40), count.at(0);
}

__global__ void halvesOfBallot(int *out) {
  unsigned few = __ballot(TID < 8);
  out[TID] = __popc(few);
  __syncthreads();
  unsigned low = __ballot(TID % 2);
  unsigned high = __ballot(TID % 2) >> 32;
  out[TID] += __popc(low) + __popc(high);
}
CORRECT(halves_of_ballot) {
  Buffer<> out(64);
  halvesOfBallot<<<1, 64>>>(out);
  out.at(40);
}

struct Best {
  char tag;
  double value;
};
// The lanes past the first read lanes that do not exist, and branch, load and store by what they get.
__global__ void surplusLanes(const int *table, int *all, int *out, int n) {
  int most = TID * 7 % 16, where = TID, guarded = TID + 1, weighted = 1;
  for (int step = 8; step > 0; step /= 2) {
    int other = __shfl_down(most, step), otherWhere = __shfl_down(where, step);
    if (other > most || (other == most && otherWhere < where)) most = other, where = otherWhere;
  }
  for (int step = warpSize / 2; step > 0; step /= 2) {
    int other = __shfl_down(guarded, step);
    if (other < guarded && TID + step < n) guarded = other;
    weighted += (TID + step < n) * __shfl_down(weighted, step);
  }
  Best best = {}, copy;
  copy.tag = 1, copy.value = most;
  best = copy;
  int found = table[where];
  all[TID] = most;
  if (best.value > 3) {
    if (TID == 0) out[0] = found, out[1] = guarded, out[2] = weighted;
  }
  __syncthreads();
  all[16 + TID] = __shfl(most, 0);
}
CORRECT(surplus_lanes) {
  Buffer<> table(16, counting), all(32), out(3);
  surplusLanes<<<1, 16>>>(table, all, out, 16);
  EXPECT(all.at(0) == 15 && all.at(31) == 15 && out.at(0) == 9 && out.at(1) == 1 && out.at(2) == 16);
}

extern "C" __device__ int __ockl_wfred_add_i32(int), __ockl_wfscan_add_i32(int, bool);
__global__ void inactiveByDesign(int *out) {
  // A source lane is taken modulo the width, and a maximum does not mind a lane's own value.
  int most = __shfl(TID, LANE + 1);
  for (int step = 32; step > 0; step /= 2) most = max(most, __shfl_xor(most, step));
  if (TID == 0) out[0] = most;
  if (TID % 3 == 0 || TID >= 30) return;
  atomicAdd(&out[1], TID);
  out[64 + TID] = __builtin_amdgcn_update_dpp(-1, TID, 0x111, 0xf, 0xf, false);
  out[96 + TID] = __builtin_amdgcn_mov_dpp(TID, 0x111, 0xf, 0xf, true);
  out[32 + TID] = __shfl(TID, __ffsll(__ballot(1)) - 1);
  // Without the optimiser, these do not compile for RDNA.
#ifdef __OPTIMIZE__
  out[32 + TID] += __ockl_wfred_add_i32(1) * __ockl_wfscan_add_i32(1, false);
#endif
}
CORRECT(inactive_by_design) {
  Buffer<> out(128);
  inactiveByDesign<<<1, 64>>>(out);
  int host[128];
  HIP(hipMemcpy(host, out, sizeof host, hipMemcpyDeviceToHost));
  EXPECT(host[1] == 300 && host[65] == -1);
}
