KERNEL readFreed(const int *in, int *out) {
  out[TID] = in[TID]; // error use-after-free with +7: read of 4 bytes, 0 bytes into a 256-byte block
}
BUG(read_freed) {
  Buffer<> out(64);
  int *in;
  HIP(hipMalloc(&in, 256));
  HIP(hipMemset(in, 0, 256));
  if (bug) HIP(hipFree(in));
  readFreed<bug><<<1, 64>>>(in, out);
  if (!bug) HIP(hipFree(in));
}

// Without a quarantine, the new block would take the place of the old one.
KERNEL writeReused(int *out) {
  out[TID + 2] = 1; // error use-after-free with +4: write of 4 bytes, 8 bytes into a 1024-byte block
}
BUG(write_reused) {
  int *old;
  HIP(hipMalloc(&old, 1024));
  HIP(hipFree(old));
  Buffer<> fresh(256);
  writeReused<bug><<<1, 64>>>(bug ? old : fresh.data);
}

struct List {
  int *counter;
};
KERNEL danglingMember(const List *list) {
  atomicAdd(list->counter, 1); // error use-after-free: 4-byte block
}
BUG(dangling_member) {
  Buffer<List> list(1);
  Buffer<> kept(1);
  List host{bug ? Buffer<>(1).data : kept.data};
  HIP(hipMemcpy(list, &host, sizeof host, hipMemcpyHostToDevice));
  danglingMember<bug><<<1, 64>>>(list);
}

KERNEL freedPinned(int *out) {
  out[TID] = 1; // error use-after-free with +5: 256-byte block
}
BUG(freed_pinned) {
  int *out;
  HIP(hipHostMalloc(&out, 256));
  if (bug) HIP(hipHostFree(out));
  freedPinned<bug><<<1, 64>>>(out);
  HIP(hipDeviceSynchronize());
  if (!bug) HIP(hipHostFree(out));
}

BUG(leak_once) {
  void *block;
  HIP(hipMalloc(&block, 1000)); // warning leak: 1000 bytes in 1 block
  if (!bug) HIP(hipFree(block));
}

BUG(leak_in_loop) {
  float *block = nullptr;
  for (int i = 0; i < 4; i++) {
    if (!bug) HIP(hipFree(block));
    HIP(hipMalloc(&block, 100)); // warning leak: 300 bytes in 3 blocks
  }
  HIP(hipFree(block));
}

BUG(leak_pinned) {
  void *block;
  HIP(hipHostMalloc(&block, 64)); // warning leak: 64 bytes in 1 block
  if (!bug) HIP(hipHostFree(block));
}

BUG(leak_managed) {
  void *block;
  HIP(hipMallocManaged(&block, 48)); // warning leak: 48 bytes in 1 block
  if (!bug) HIP(hipFree(block));
}

BUG(freed_twice) {
  void *block;
  HIP(hipMalloc(&block, 24));
  HIP(hipFree(block));
  if (bug) EXPECT(hipFree(block) != hipSuccess); // warning use-after-free with -1: hipFree frees again a 24-byte block
}
