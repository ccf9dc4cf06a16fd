/** The table of targets. Each architecture lists how it differs from the one before it. */
import type { Architecture } from './features.js';

export type { Architecture, EncodingFamily, WaveSize } from './features.js';

export interface Target extends Architecture {
  /** The chip, as `--offload-arch` spells it. */
  readonly name: string;
}

const HIP_BEFORE_6_4 = ['5.2', '6.0', '6.1', '6.2', '6.3'];

const GCN5: Architecture = {
  instructionSet: 'gfx906',
  genericName: 'gfx9-generic',
  encodingFamily: 'gcn',
  idSuffix: ':sramecc+:xnack-',
  unknownToHip: [],
  isKnownToTriton: false,
  wavesPerComputeUnit: 40,
  simdsPerComputeUnit: 4,
  hasSdwa: true,
  hasDpp8: false,
  hasVop3Dpp: false,
  hasVop3Literal: false,
  hasDualIssue: false,
  hasTrue16: false,
  hasExecOnlyCompares: false,
  swapsNullAndM0: false,
  hasSccBit: false,
  hasScopeBits: false,
  hasScaledProducts: false,
  hasWideMessageIds: false,
  printsZeroScalarOffset: false,
  defaultWaveSize: 64,
  hasWave32: false,
  hasAccumulators: false,
  hasUnifiedRegisters: false,
  hasXnackMask: true,
  hasFixedScalarCount: false,
  packsWorkItemIds: false,
  hasArchitectedScratch: false,
  hasArchitectedGroupIds: false,
  hasTrapStatusRegister: true,
  hasApertureRegister: true,
  hasFlatScratchRegisters: false,
  hasLocationRegister: false,
  cycleRegisterBits: 0,
  hasIeeeMode: true,
  clampHidesExceptions: false,
  hasMatrixExceptions: false,
  alwaysAppliesOmod: false,
  keepsOtherHalf: false,
  hasOcpByteFloats: false,
  dropsProductDenormals: false,
  matrixLayout: 'mfma',
  hasRowShare: false,
  hasRowNewBroadcast: false,
  permutesWithinHalves: false,
  localBytes: 65536,
  hasBufferRangeModes: false,
  hasWideSwizzleField: false,
  hasStoreCounter: false,
  hasSplitWaits: false,
  writesLoadsOutOfOrder: false,
  dropsFineGrainedFloatAtomics: true,
  canReleaseRegisters: false,
  cacheKilobytes: [16, 4096],
  cacheLineBytes: 64,
  interleavesWideLdsReads: false,
  doublesWideLdsReads: false,
};

const CDNA1: Architecture = {
  ...GCN5,
  instructionSet: 'gfx908',
  isKnownToTriton: true,
  genericName: undefined,
  hasAccumulators: true,
  cacheKilobytes: [16, 8192],
};

const CDNA2: Architecture = {
  ...CDNA1,
  instructionSet: 'gfx90a',
  wavesPerComputeUnit: 32,
  hasSccBit: true,
  hasUnifiedRegisters: true,
  packsWorkItemIds: true,
  dropsProductDenormals: true,
  hasRowNewBroadcast: true,
  interleavesWideLdsReads: true,
};

const CDNA3: Architecture = {
  ...CDNA2,
  instructionSet: 'gfx942',
  genericName: 'gfx9-4-generic',
  unknownToHip: ['5.2'],
  hasScopeBits: true,
  dropsFineGrainedFloatAtomics: false,
  hasMatrixExceptions: true,
  hasArchitectedScratch: true,
  dropsProductDenormals: false,
  cacheKilobytes: [32, 4096],
  cacheLineBytes: 128,
};

const CDNA4: Architecture = {
  ...CDNA3,
  instructionSet: 'gfx950',
  unknownToHip: HIP_BEFORE_6_4,
  firstClang: 20,
  hasScaledProducts: true,
  hasOcpByteFloats: true,
  localBytes: 160 * 1024,
  doublesWideLdsReads: true,
};

const RDNA2: Architecture = {
  ...GCN5,
  instructionSet: 'gfx1030',
  isKnownToTriton: true,
  genericName: 'gfx10-3-generic',
  encodingFamily: 'rdna2',
  idSuffix: '',
  wavesPerComputeUnit: 32,
  simdsPerComputeUnit: 2,
  hasDpp8: true,
  hasVop3Literal: true,
  hasExecOnlyCompares: true,
  defaultWaveSize: 32,
  hasWave32: true,
  hasXnackMask: false,
  hasFixedScalarCount: true,
  hasFlatScratchRegisters: true,
  hasLocationRegister: true,
  cycleRegisterBits: 20,
  keepsOtherHalf: true,
  hasRowShare: true,
  permutesWithinHalves: true,
  hasBufferRangeModes: true,
  hasStoreCounter: true,
  cacheLineBytes: 128,
};

const RDNA3: Architecture = {
  ...RDNA2,
  instructionSet: 'gfx1100',
  genericName: 'gfx11-generic',
  encodingFamily: 'rdna3',
  unknownToHip: ['5.2'],
  hasSdwa: false,
  hasVop3Dpp: true,
  hasDualIssue: true,
  hasTrue16: true,
  swapsNullAndM0: true,
  hasWideMessageIds: true,
  packsWorkItemIds: true,
  hasArchitectedScratch: true,
  clampHidesExceptions: true,
  matrixLayout: 'repeatedWmma',
  hasWideSwizzleField: true,
  canReleaseRegisters: true,
  cacheKilobytes: [32, 6144],
};

const RDNA3_5: Architecture = { ...RDNA3, instructionSet: 'gfx1150', cacheKilobytes: [32, 2048] };

const RDNA4: Architecture = {
  ...RDNA3,
  instructionSet: 'gfx1201',
  genericName: 'gfx12-generic',
  encodingFamily: 'rdna4',
  printsZeroScalarOffset: true,
  hasArchitectedGroupIds: true,
  hasTrapStatusRegister: false,
  hasApertureRegister: false,
  cycleRegisterBits: 32,
  hasIeeeMode: false,
  alwaysAppliesOmod: true,
  hasOcpByteFloats: true,
  matrixLayout: 'wmma',
  permutesWithinHalves: false,
  hasSplitWaits: true,
  writesLoadsOutOfOrder: true,
  dropsFineGrainedFloatAtomics: false,
  cacheKilobytes: [32, 8192],
};

function chips(architecture: Architecture, ...names: string[]): Target[] {
  return names.map((name) => ({ ...architecture, name }));
}

export const TARGETS: readonly Target[] = [
  ...chips(GCN5, 'gfx906'),
  ...chips(CDNA1, 'gfx908'),
  ...chips(CDNA2, 'gfx90a'),
  ...chips(CDNA3, 'gfx942'),
  ...chips(CDNA4, 'gfx950'),
  ...chips(RDNA2, 'gfx1030', 'gfx1031', 'gfx1032', 'gfx1033', 'gfx1034', 'gfx1035', 'gfx1036'),
  ...chips(RDNA3, 'gfx1100', 'gfx1101', 'gfx1102', 'gfx1103'),
  ...chips(RDNA3_5, 'gfx1150', 'gfx1151'),
  ...chips({ ...RDNA3_5, unknownToHip: HIP_BEFORE_6_4 }, 'gfx1152'),
  ...chips({ ...RDNA3_5, unknownToHip: HIP_BEFORE_6_4, firstClang: 20 }, 'gfx1153'),
  ...chips(RDNA4, 'gfx1201', 'gfx1200'),
];

export function findTarget(name: string): Target | undefined {
  return TARGETS.find((target) => target.name === name);
}

/** Returns whether the target runs code that was built for a processor, which may be a generic one. */
export function runsCodeFor(processor: string, { name, genericName }: Target): boolean {
  return processor === name || processor === genericName;
}
