/** One encoding and opcode table. Each is named after the chip that we test it on. */
export type InstructionSet = 'gfx906' | 'gfx90a' | 'gfx942' | 'gfx1030' | 'gfx1100' | 'gfx1201';

export type WaveSize = 32 | 64;

/** Everything that differs between instruction sets, apart from encodings and opcodes. */
export interface Architecture {
  readonly instructionSet: InstructionSet;
  readonly generation: 9 | 10 | 11 | 12;
  readonly defaultWaveSize: WaveSize;
  readonly wavesPerComputeUnit: number;
  readonly simdsPerComputeUnit: number;
  readonly hasAccumulators: boolean;
  /** Work-item ids arrive as three 10-bit fields of v0, not in v0, v1 and v2. */
  readonly packsWorkItemIds: boolean;
  /** The hardware sets scratch up, and the stack pointer counts a lane's bytes, not the wave's. */
  readonly hasArchitectedScratch: boolean;
  /** The feature suffix of the HSA ISA name. AMD's libraries find no code without it. */
  readonly features: string;
}

export interface Target extends Architecture {
  /** The chip, as `--offload-arch` spells it. */
  readonly name: string;
}

const GCN = {
  generation: 9,
  defaultWaveSize: 64,
  simdsPerComputeUnit: 4,
  features: ':sramecc+:xnack-',
} as const;

const CDNA = { ...GCN, wavesPerComputeUnit: 32, hasAccumulators: true, packsWorkItemIds: true } as const;

const RDNA = {
  defaultWaveSize: 32,
  wavesPerComputeUnit: 32,
  simdsPerComputeUnit: 2,
  hasAccumulators: false,
  features: '',
} as const;

function chips(names: readonly string[], architecture: Architecture): Target[] {
  return names.map((name) => ({ ...architecture, name }));
}

export const TARGETS: readonly Target[] = [
  ...chips(['gfx906'], {
    ...GCN,
    instructionSet: 'gfx906',
    wavesPerComputeUnit: 40,
    hasAccumulators: false,
    packsWorkItemIds: false,
    hasArchitectedScratch: false,
  }),
  ...chips(['gfx90a'], { ...CDNA, instructionSet: 'gfx90a', hasArchitectedScratch: false }),
  ...chips(['gfx942'], { ...CDNA, instructionSet: 'gfx942', hasArchitectedScratch: true }),
  ...chips(['gfx1030', 'gfx1031', 'gfx1032', 'gfx1033', 'gfx1034', 'gfx1035', 'gfx1036'], {
    ...RDNA,
    instructionSet: 'gfx1030',
    generation: 10,
    packsWorkItemIds: false,
    hasArchitectedScratch: false,
  }),
  ...chips(['gfx1100', 'gfx1101', 'gfx1102', 'gfx1103'], {
    ...RDNA,
    instructionSet: 'gfx1100',
    generation: 11,
    packsWorkItemIds: true,
    hasArchitectedScratch: true,
  }),
  ...chips(['gfx1201', 'gfx1200'], {
    ...RDNA,
    instructionSet: 'gfx1201',
    generation: 12,
    packsWorkItemIds: true,
    hasArchitectedScratch: true,
  }),
];

export function findTarget(name: string): Target | undefined {
  return TARGETS.find((target) => target.name === name);
}
