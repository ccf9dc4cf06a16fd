// These have the names and the arguments of HIP 7's own kernels. They trap, since the device is to do their work itself.
#define BYTES global uchar *
#define TRAP { __builtin_trap(); }

kernel void __amd_rocclr_copyBuffer(BYTES from, BYTES to, ulong size, uint a, uint b, ulong c, uint d, uint e) TRAP

kernel void __amd_rocclr_fillBufferAligned(BYTES to, BYTES pattern, uint elements, uint unit, BYTES end, uint a, uint b) TRAP

kernel void __amd_rocclr_fillBufferUnAligned(BYTES to, BYTES pattern, ulong2 a, ulong b, ulong c, ulong d, ulong e, ulong f,
                                             ulong pattern_bytes, ulong tail_offset, ulong g, ulong h, ulong i, ulong j,
                                             ushort4 counts) TRAP
