// The memory modifiers that LLVM writes with symbolic names.
import type { Instruction } from '../instruction.js';
import type { Architecture, EncodingFamily } from '../targets.js';

const DATA_FORMATS = [
  ...['INVALID', '8', '16', '8_8', '32', '16_16', '10_11_11', '11_11_10', '10_10_10_2', '2_10_10_10', '8_8_8_8'],
  ...['32_32', '16_16_16_16', '32_32_32', '32_32_32_32', 'RESERVED_15'],
];
const NUMBER_FORMATS = ['UNORM', 'SNORM', 'USCALED', 'SSCALED', 'UINT', 'SINT', 'RESERVED_6', 'FLOAT'];
const DEFAULT_FORMAT = 1;

/** One number counts through the pairs that exist. The reduced list leaves out most of the packed integers. */
function unifiedFormats(isReduced: boolean): string[] {
  const integers = NUMBER_FORMATS.slice(0, 6);
  const numbersOf = (data: string): string[] => {
    if (data.startsWith('32')) return ['UINT', 'SINT', 'FLOAT'];
    if (data.includes('11')) return isReduced ? ['FLOAT'] : [...integers, 'FLOAT'];
    if (data === '10_10_10_2' && isReduced) return ['UNORM', 'SNORM', 'UINT', 'SINT'];
    return data.startsWith('16') ? [...integers, 'FLOAT'] : integers;
  };
  const pairs = DATA_FORMATS.slice(1, -1).flatMap((data) => numbersOf(data).map((number) => `${data}_${number}`));
  return ['INVALID', ...pairs];
}

/** GCN has no list, but a field for the data and one for the numbers. */
const UNIFIED_FORMATS: Record<EncodingFamily, readonly string[] | undefined> = {
  gcn: undefined,
  rdna2: unifiedFormats(false),
  rdna3: unifiedFormats(true),
  rdna4: unifiedFormats(true),
};

export function bufferFormat(value: number, { encodingFamily }: Architecture): string | number | undefined {
  if (value === DEFAULT_FORMAT) return undefined;
  const unified = UNIFIED_FORMATS[encodingFamily];
  if (unified) return unified[value] ? `[BUF_FMT_${unified[value]}]` : value;
  const [data, number] = [value & 15, value >> 4];
  const names = [
    ...(data === DEFAULT_FORMAT ? [] : [`BUF_DATA_FORMAT_${DATA_FORMATS[data]}`]),
    ...(number === 0 ? [] : [`BUF_NUM_FORMAT_${NUMBER_FORMATS[number]}`]),
  ];
  return `[${names}]`;
}

const LOAD_HINTS = ['RT', 'NT', 'HT', 'LU', 'NT_RT', 'RT_NT', 'NT_HT'];
const STORE_HINTS = ['RT', 'NT', 'HT', 'WB', 'NT_RT', 'RT_NT', 'NT_HT', 'NT_WB'];
const BYPASS_HINT = 3;
const Scope = { device: 2, system: 3 } as const;

export function temporalHint(value: number, { name, modifiers, opcode }: Instruction): string | undefined {
  if (value === 0) return undefined;
  const { scope = 0 } = modifiers;
  const unnamed = `0x${value}`;
  if (opcode.isAtomic) {
    const isNonTemporal = (value & 2) !== 0;
    if (value & 4) return `TH_ATOMIC_${scope >= Scope.device ? `CASCADE_${isNonTemporal ? 'NT' : 'RT'}` : unnamed}`;
    return `TH_ATOMIC_${['', 'RETURN', 'NT', 'NT_RETURN'][value]}`;
  }
  const [kind, hints] = name.includes('_store') ? ['STORE', STORE_HINTS] : ['LOAD', LOAD_HINTS];
  const hint = value === BYPASS_HINT && scope === Scope.system ? 'BYPASS' : hints[value];
  return hint ? `TH_${kind}_${hint}` : unnamed;
}

function isPowerOfTwo(value: number): boolean {
  return value > 0 && (value & (value - 1)) === 0;
}

/** A lane reads from lane `((own & and) | or) ^ xor`. */
function maskSwizzle(value: number): string {
  const [and, or, xor] = [value & 31, (value >> 5) & 31, (value >> 10) & 31];
  if (and === 31 && or === 0 && isPowerOfTwo(xor)) return `SWAP,${xor}`;
  if (and === 31 && or === 0 && xor > 0 && isPowerOfTwo(xor + 1)) return `REVERSE,${xor + 1}`;
  const group = 32 - and;
  if (group > 1 && isPowerOfTwo(group) && or < group && xor === 0) return `BROADCAST,${group},${or}`;
  const [fromZero, fromOne] = [or ^ xor, (and | or) ^ xor];
  const letters = [4, 3, 2, 1, 0].map((place) => '0pi1'[((fromZero >> place) & 1) * 2 + ((fromOne >> place) & 1)]);
  return `BITMASK_PERM,"${letters.join('')}"`;
}

export function swizzle(value: number): string | number {
  if (value >= 0xe000) return `swizzle(FFT,${value & 31})`;
  if (value >= 0xc000) return `swizzle(ROTATE,${(value >> 10) & 1},${(value >> 5) & 31})`;
  if (value >> 8 === 0x80) return `swizzle(QUAD_PERM,${[0, 2, 4, 6].map((shift) => (value >> shift) & 3)})`;
  return value < 0x8000 ? `swizzle(${maskSwizzle(value)})` : value;
}
