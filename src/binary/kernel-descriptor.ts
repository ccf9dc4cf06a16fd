export const KERNEL_DESCRIPTOR_BYTES = 64;

/** HIP does not read these offsets, and so holds no limit against them. */
const LOCAL_BYTES_BEFORE_SPARE = 24;
const SPARE_BYTES = 28;

/** What a kernel can ask to find in its first scalar registers, in the order in which they are laid out. */
const USER_REGISTERS = [
  'scratchDescriptor',
  'packetAddress',
  'queueAddress',
  'kernargAddress',
  'packetId',
  'flatScratch',
  'privateBytes',
] as const;

export type UserRegister = (typeof USER_REGISTERS)[number];

/** The 64 bytes at a kernel's `.kd` symbol, which tell the hardware how to start its waves. */
export interface KernelDescriptor {
  readonly localBytes: number;
  /** Our own builds of Triton kernels ask for these bytes of LDS after `localBytes`, in a word that AMD reserves. */
  readonly spareBytes: number;
  readonly privateBytes: number;
  readonly kernargBytes: number;
  /** The first instruction lies this far from the descriptor. */
  readonly entryOffset: number;
  /** One less than the vector registers in use, counted in the target's allocation unit. */
  readonly vectorGranules: number;
  /** The same for scalar registers, on gfx9. */
  readonly scalarGranules: number;
  /** Where accumulators start in the unified register file of CDNA. */
  readonly accumulatorOffset: number;
  /** The first value of the MODE register. */
  readonly mode: number;
  readonly wave32: boolean;
  /** The compiler could not bound the stack, so `privateBytes` is not all that it needs. */
  readonly usesDynamicStack: boolean;
  readonly userRegisters: readonly UserRegister[];
  /** Dwords of the kernel's arguments that follow the user registers. */
  readonly preload: { readonly first: number; readonly count: number };
  /** The work-group ids start at this scalar register. */
  readonly userRegisterCount: number;
  readonly wantsGroupId: readonly [boolean, boolean, boolean];
  readonly wantsGroupInfo: boolean;
  readonly wantsScratch: boolean;
  readonly workItemDimensions: number;
}

function field(word: number, first: number, width = 1): number {
  return (word >>> first) & ((1 << width) - 1);
}

export function readKernelDescriptor(bytes: Uint8Array): KernelDescriptor {
  const view = new DataView(bytes.buffer, bytes.byteOffset, KERNEL_DESCRIPTOR_BYTES);
  const [resources3, resources1, resources2, properties] = [44, 48, 52, 56].map((at) => view.getUint32(at, true));
  const floatMode = field(resources1, 12, 8) | (field(resources1, 21) << 8) | (field(resources1, 23) << 9);
  const spareBytes = view.getUint32(SPARE_BYTES, true);
  return {
    localBytes: view.getUint32(spareBytes > 0 ? LOCAL_BYTES_BEFORE_SPARE : 0, true),
    spareBytes,
    privateBytes: view.getUint32(4, true),
    kernargBytes: view.getUint32(8, true),
    entryOffset: Number(view.getBigInt64(16, true)),
    vectorGranules: field(resources1, 0, 6),
    scalarGranules: field(resources1, 6, 4),
    accumulatorOffset: (field(resources3, 0, 6) + 1) * 4,
    mode: floatMode | (field(resources2, 24, 7) << 12) | (field(resources1, 26) << 23),
    wave32: field(properties, 10) === 1,
    usesDynamicStack: field(properties, 11) === 1,
    userRegisters: USER_REGISTERS.filter((_, bit) => field(properties, bit) === 1),
    preload: { first: field(properties, 23, 9), count: field(properties, 16, 7) },
    userRegisterCount: field(resources2, 1, 5),
    wantsGroupId: [field(resources2, 7) === 1, field(resources2, 8) === 1, field(resources2, 9) === 1],
    wantsGroupInfo: field(resources2, 10) === 1,
    wantsScratch: field(resources2, 0) === 1,
    workItemDimensions: field(resources2, 11, 2) + 1,
  };
}
