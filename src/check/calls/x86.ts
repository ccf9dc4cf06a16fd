/**
 * Decodes just enough of an x86-64 instruction to follow a function's result: its length, where it leads, and what it
 * does with `rax`. Each table is a string of opcodes in hexadecimal, in which `a-b` is a range.
 */

export interface X86Instruction {
  readonly size: number;
  /** A `call` and an `indirect` jump lead to a function. `target` counts from the instruction's end. */
  readonly flow: 'next' | 'jump' | 'branch' | 'call' | 'indirect' | 'return' | 'stop';
  readonly target: number;
  /** A write to part of `rax` counts, as no compiler merges anything into a status. */
  readonly rax: 'reads' | 'writes' | 'neither';
  /** The memory operand is at this distance from `rbp`. A `store` is a plain one, of at least four bytes. */
  readonly slot?: {
    readonly offset: number;
    readonly use: 'store' | 'store-eax' | 'load-eax' | 'other';
    /** No more bytes than these are reached. */
    readonly bytes: number;
  };
}

function opcodes(list: string): ReadonlySet<number> {
  return new Set(
    list.split(' ').flatMap((item) => {
      const [first, last = first] = item.split('-').map((each) => Number.parseInt(each, 16));
      return Array.from({ length: last - first + 1 }, (_, index) => first + index);
    }),
  );
}

// The opcodes after 0f count from 100, those after 0f 38 from 200, and those after 0f 3a from 300.
const PREFIXES = opcodes('26 2e 36 3e 64-66 f0 f2 f3');
const HAS_MODRM = opcodes(
  '00-03 08-0b 10-13 18-1b 20-23 28-2b 30-33 38-3b 63 69 6b 80 81 83-8b 8d c0 c1 c6 c7 d0-d3 d8-df f6 f7 fe ff ' +
    '10d 110-11f 128-12f 140-176 178-17f 190-19f 1a3-1a5 1ab-1b1 1b3 1b6-1b8 1ba-1c6 1d0-1fe 200-3ff',
);
const HAS_NO_MODRM = opcodes(
  '04 05 0c 0d 14 15 1c 1d 24 25 2c 2d 34 35 3c 3d 50-5f 68 6a 70-7f 90 98 99 a4 a5 a8-ab b0-bf c3 c9 cc e8 e9 eb ' +
    'f4 10b 177 180-18f 1c8-1cf',
);
const BYTE_IMMEDIATE = opcodes(
  '04 0c 14 1c 24 2c 34 3c 6a 6b 70-7f 80 83 a8 b0-b7 c0 c1 c6 eb 170-173 1a4 1ac 1ba 1c2 1c4-1c6 300-3ff',
);
const FULL_IMMEDIATE = opcodes('05 0d 15 1d 25 2d 35 3d 68 69 81 a9 b8-bf c7 e8 e9 180-18f');
const READS_RAX = opcodes('04 05 0c 0d 14 15 1c 1d 24 25 2c 2d 34 35 3c 3d 50 98 99 a8-ab 1b0 1b1 1c8');
const WRITES_RAX = opcodes('58 b0 b8');
/** These name a register in their own low bits, so a REX prefix can make it `r8`. */
const NAMES_REGISTER = opcodes('50 58 b0 b8 1c8');
/** The `reg` field is a general register that is only written, or one that is read. Otherwise it is none. */
const WRITES_REG = opcodes('63 69 6b 8a 8b 8d 12c 12d 150 1b6-1b8 1bc-1bf 1c5 1d7');
const READS_REG = opcodes(
  '00-03 08-0b 10-13 18-1b 20-23 28-2b 30-33 38-3b 84-89 140-14f 1a3-1a5 1ab-1ad 1af-1b1 1b3 1bb 1c0 1c1 1c3 2f0-2f7',
);
/** The same goes for the `r/m` field, where that names a register. */
const WRITES_RM = opcodes('88 89 c6 c7 190-19f');
const READS_RM = opcodes('00-d3 f6-ff 12a 140-14f 16e 1a3-1a5 1ab-1ad 1af-1c1 1c4 27a-27c 2f0-2f7 320 322 3f0');
/** With the same register on both sides, the old value does not matter. */
const CLEARS = opcodes('18-1b 28-2b 30-33');
/** These work on bytes, and without a REX prefix their register 4 is `ah`. */
const ON_BYTES = opcodes('08 0a 20 22 30 32 38 3a 80 84 88 8a f6 1b6 1be');
const STOPS = opcodes('cc f4 10b');
const RBP = 5;

interface Opcode {
  readonly code: number;
  readonly rex: number;
  readonly isShort: boolean;
  readonly isVex: boolean;
  readonly end: number;
}

function readOpcode(bytes: Buffer): Opcode {
  let at = 0;
  while (PREFIXES.has(bytes[at])) at++;
  const isShort = bytes.subarray(0, at).includes(0x66);
  const rex = bytes[at] >> 4 === 4 ? bytes[at++] : 0;
  const [first, second] = [bytes[at], bytes[at + 1]];
  const vexBytes = first === 0xc5 ? 2 : first === 0xc4 ? 3 : first === 0x62 ? 4 : 0;
  if (vexBytes > 0) {
    const code = ((vexBytes === 2 ? 1 : second & 7) << 8) | bytes[at + vexBytes];
    return { code, rex: (~second >> 5) & (vexBytes === 2 ? 4 : 7), isShort, isVex: true, end: at + vexBytes + 1 };
  }
  const map = first !== 0x0f ? 0 : second === 0x38 ? 2 : second === 0x3a ? 3 : 1;
  const last = at + Math.min(map, 2);
  return { code: (map << 8) | bytes[last], rex, isShort, isVex: false, end: last + 1 };
}

interface ModRm {
  readonly reg: number;
  /** This is undefined for a memory operand. */
  readonly rm?: number;
  /** These registers form a memory operand's address. */
  readonly address: readonly number[];
  readonly displacement: number;
  readonly end: number;
}

function readModRm(bytes: Buffer, { rex, end: at }: Opcode): ModRm {
  const mode = bytes[at] >> 6;
  const reg = ((bytes[at] >> 3) & 7) | ((rex & 4) << 1);
  const hasSib = mode !== 3 && (bytes[at] & 7) === 4;
  const last = at + Number(hasSib);
  const base = (bytes[last] & 7) | ((rex & 1) << 3);
  if (mode === 3) return { reg, rm: base, address: [], displacement: 0, end: at + 1 };
  const index = hasSib ? ((bytes[last] >> 3) & 7) | ((rex & 2) << 2) : 4;
  const hasBase = mode !== 0 || (base & 7) !== RBP;
  const size = mode === 1 ? 1 : mode === 2 || !hasBase ? 4 : 0;
  const address = [...(hasBase ? [base] : []), ...(index === 4 ? [] : [index])];
  return { reg, address, displacement: size && bytes.readIntLE(last + 1, size), end: last + 1 + size };
}

function immediateBytes({ code, rex, isShort }: Opcode, modRm: ModRm | undefined): number {
  const isTest = modRm !== undefined && (modRm.reg & 7) < 2;
  if (BYTE_IMMEDIATE.has(code) || (code === 0xf6 && isTest)) return 1;
  if (!FULL_IMMEDIATE.has(code) && !(code === 0xf7 && isTest)) return 0;
  if (rex & 8) return code >= 0xb8 && code <= 0xbf ? 8 : 4;
  return isShort && code !== 0xe8 ? 2 : 4;
}

function flowOf(code: number, modRm: ModRm | undefined): X86Instruction['flow'] {
  if (code === 0xff && modRm?.reg === 4) return 'indirect';
  if (code === 0xe8 || (code === 0xff && modRm?.reg === 2)) return 'call';
  if (code === 0xe9 || code === 0xeb) return 'jump';
  if (code >> 4 === 0x7 || code >> 4 === 0x18) return 'branch';
  return code === 0xc3 ? 'return' : STOPS.has(code) ? 'stop' : 'next';
}

function useOfRax({ code, rex, isVex }: Opcode, modRm: ModRm | undefined, immediate: number): X86Instruction['rax'] {
  if (NAMES_REGISTER.has(code) && rex & 1) return 'neither';
  if (READS_RAX.has(code)) return 'reads';
  if (!modRm) return WRITES_RAX.has(code) ? 'writes' : 'neither';
  const { reg, rm, address } = modRm;
  // A long no-op has an address, and mostly one in rax.
  if (code === 0x11f) return 'neither';
  if (CLEARS.has(code) && reg === 0 && rm === 0) return 'writes';
  if (code === 0x83 && reg === 1 && rm === 0 && immediate === -1) return 'writes';
  if (ON_BYTES.has(code) && rex === 0 && (rm === 4 || (reg === 4 && READS_REG.has(code)))) return 'reads';
  const multiplies = (code === 0xf6 || code === 0xf7) && reg >= 4;
  // These have a further general register in their prefix, or move one to a mask.
  if (multiplies || (isVex && (code >> 4 === 0x2f || code === 0x192))) return 'reads';
  const writesRm = rm === 0 && WRITES_RM.has(code) && !isVex;
  if (address.includes(0) || (reg === 0 && READS_REG.has(code)) || (rm === 0 && !writesRm && READS_RM.has(code)))
    return 'reads';
  return writesRm || (reg === 0 && WRITES_REG.has(code)) ? 'writes' : 'neither';
}

function slotOf({ code, rex, isShort }: Opcode, modRm: ModRm | undefined): X86Instruction['slot'] {
  if (modRm?.address[0] !== RBP || code === 0x8d) return undefined;
  const isVector = code > 0xff && !WRITES_REG.has(code);
  const slot = { offset: modRm.displacement, bytes: isVector ? 64 : rex & 8 ? 8 : 4 };
  if (isShort || modRm.address.length > 1) return { ...slot, use: 'other' };
  if (modRm.reg === 0 && slot.bytes === 4 && (code === 0x89 || code === 0x8b))
    return { ...slot, use: code === 0x89 ? 'store-eax' : 'load-eax' };
  return { ...slot, use: code === 0x89 || code === 0xc7 ? 'store' : 'other' };
}

/** An instruction is no longer than this. */
export const X86_BYTES = 15;

/** Returns undefined for an instruction that compilers seldom write, or one that `bytes` do not hold whole. */
export function decodeX86(given: Buffer): X86Instruction | undefined {
  const bytes = Buffer.concat([given], 2 * X86_BYTES);
  const opcode = readOpcode(bytes);
  const { code } = opcode;
  if (!HAS_MODRM.has(code) && !HAS_NO_MODRM.has(code)) return undefined;
  const modRm = HAS_MODRM.has(code) ? readModRm(bytes, opcode) : undefined;
  const end = modRm?.end ?? opcode.end;
  const extra = immediateBytes(opcode, modRm);
  if (end + extra > given.length) return undefined;
  const immediate = extra > 0 ? bytes.readIntLE(end, Math.min(extra, 4)) : 0;
  return {
    size: end + extra,
    flow: flowOf(code, modRm),
    target: immediate,
    rax: useOfRax(opcode, modRm, immediate),
    slot: slotOf(opcode, modRm),
  };
}
