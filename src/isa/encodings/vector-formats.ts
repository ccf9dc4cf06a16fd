import { MIXED_TYPES } from '../operands.js';
import { Scalar } from '../registers.js';
import type { Architecture, EncodingFamily } from '../targets.js';
import { bit, bits, type Field, join, prefix } from './fields.js';
import type { Format, Slot, SlotContent } from './format.js';
import { Code, scalarRegister, scalarSource, vectorRegister } from './operand-codes.js';
import { scalar, source, vector } from './slots.js';

const SHORT = { numbersHalves: true };
const shortSrc0 = bits(8, 0);
const shortSrc1 = bits(16, 9);
const vdst = vector('dst', bits(24, 17), SHORT);
const src0 = source(shortSrc0, SHORT);
const src1 = vector('source', shortSrc1, SHORT);

function short(encoding: Format['encoding'], digits: string, opcode: Field, slots: Format['slots']): Format {
  return {
    name: encoding,
    encoding,
    pattern: [prefix(digits)],
    dwords: 1,
    takesLiteral: true,
    opcode,
    slots,
    modifiers: {},
  };
}

const SHORT_FORMATS = [
  short('vop1', '0111111', bits(16, 9), { vdst, src0 }),
  short('vopc', '0111110', bits(24, 17), { src0, src1 }),
  short('vop2', '0', bits(30, 25), { vdst, src0, src1 }),
];

/** An extension is announced by a code in src0, and adds a dword that holds the real source. */
function extend(
  base: Format,
  extension: NonNullable<Format['extension']>,
  slots: Format['slots'],
  modifiers: Format['modifiers'],
  code: number = Code[extension],
): Format {
  return {
    ...base,
    name: `${base.name}_${extension}`,
    extension,
    pattern: [...base.pattern, [base.slots.src0.field as Field, code]],
    dwords: base.dwords + 1,
    takesLiteral: false,
    slots: { ...base.slots, ...slots },
    modifiers: { ...base.modifiers, ...modifiers },
  };
}

function sdwaSource(field: Field, isScalar: Field): Slot {
  return {
    role: 'source',
    field: join(field, isScalar),
    takesConstants: true,
    read(reading, type): SlotContent {
      const code = field.read(reading.words);
      return isScalar.read(reading.words) ? scalarSource(reading, code, type) : vectorRegister(code, 1, false);
    },
  };
}

function sdwaCompareResult(field: Field, isExplicit: Field): Slot {
  return {
    role: 'sdst',
    field: join(field, isExplicit),
    read: ({ architecture, words }, { dwords }) =>
      scalarRegister(architecture, isExplicit.read(words) ? field.read(words) : Scalar.vccLo, dwords),
  };
}

/** The one `dst_sel` that conversions from 8-bit floats accept. */
const WHOLE_DWORD = 6;

function sdwa(base: Format): Format {
  const slots: Record<string, Slot> = { src0: sdwaSource(bits(39, 32), bit(55)) };
  if (base.slots.src1) slots.src1 = sdwaSource(shortSrc1, bit(63));
  if (base.encoding === 'vopc') slots.sdst = sdwaCompareResult(bits(46, 40), bit(47));
  const result = { dstSel: bits(42, 40), dstUnused: bits(44, 43), clamp: bit(45), omod: bits(47, 46) };
  const format = extend(base, 'sdwa', slots, {
    ...(base.slots.vdst && result),
    src0Sel: bits(50, 48),
    ...(base.slots.src1 && { src1Sel: bits(58, 56) }),
    sext: join(bit(51), bit(59)),
    neg: join(bit(52), bit(60)),
    abs: join(bit(53), bit(61)),
  });
  return base.slots.vdst ? { ...format, rareSettings: [[result.dstSel, WHOLE_DWORD]] } : format;
}

function dppSource(base: Format): Format['slots'] {
  const at = base.dwords * 32;
  return { src0: vector('source', bits(at + 7, at), { numbersHalves: base.dwords === 1 }) };
}

/** The one control that CDNA's 64-bit operations accept. */
const ROW_NEWBCAST = 0x150;

function dpp(base: Format, { hasDpp8, hasRowNewBroadcast }: Architecture): Format {
  const at = base.dwords * 32;
  const dppControl = bits(at + 16, at + 8);
  const format = extend(base, 'dpp', dppSource(base), {
    dppControl,
    ...(hasDpp8 && { fetchInactive: bit(at + 18) }),
    boundControl: bit(at + 19),
    ...(base.dwords === 1 && { neg: join(bit(52), bit(54)), abs: join(bit(53), bit(55)) }),
    bankMask: bits(at + 27, at + 24),
    rowMask: bits(at + 31, at + 28),
  });
  return hasRowNewBroadcast ? { ...format, rareSettings: [[dppControl, ROW_NEWBCAST]] } : format;
}

/** DPP8 has two codes, and bit 1 tells them apart. The sweep tries the first, which shows `fi`. */
function dpp8(base: Format): Format[] {
  const at = base.dwords * 32;
  const modifiers = { laneSelect: bits(at + 31, at + 8), fetchInactive: bit(at - 32 + 1) };
  return [Code.dpp8FetchInactive, Code.dpp8].map((code) => extend(base, 'dpp8', dppSource(base), modifiers, code));
}

const longDst = bits(7, 0);
const longSources = [bits(40, 32), bits(49, 41), bits(58, 50)];
const LONG_SLOTS = {
  vdst: vector('dst', longDst),
  src0: source(longSources[0]),
  src1: source(longSources[1]),
  src2: source(longSources[2]),
};
const neg = bits(63, 61);
const clamp = bit(15);
const omod = bits(60, 59);

/** VOP3B keeps a lane mask where VOP3A has abs and op_sel. */
const WRITES_CARRY = /^v_(\w+_co_|div_scale|mad_[iu]64_[iu]32)/;

const RDNA_PREFIXES = { vop3: '110101', vop3p: '110011000' };
const LONG_PREFIXES: Record<EncodingFamily, typeof RDNA_PREFIXES> = {
  gcn: { vop3: '110100', vop3p: '110100111' },
  rdna2: RDNA_PREFIXES,
  rdna3: RDNA_PREFIXES,
  rdna4: RDNA_PREFIXES,
};

function vop3Formats({ encodingFamily, hasVop3Literal, hasExecOnlyCompares }: Architecture): Format[] {
  const common = {
    encoding: 'vop3',
    pattern: [prefix(LONG_PREFIXES[encodingFamily].vop3)],
    dwords: 2,
    takesLiteral: hasVop3Literal,
    opcode: bits(25, 16),
  } as const;
  const { vdst: _, ...sources } = LONG_SLOTS;
  const modifiers = { neg, abs: bits(10, 8), opSel: bits(14, 11), clamp, omod };
  return [
    {
      ...common,
      name: 'vop3c',
      names: /^v_cmp/,
      slots: { sdst: scalar('sdst', longDst), ...sources },
      modifiers,
      usualSettings: hasExecOnlyCompares ? [[longDst, Code.exec]] : [],
    },
    {
      ...common,
      name: 'vop3b',
      names: WRITES_CARRY,
      slots: { ...LONG_SLOTS, sdst: scalar('sdst', bits(14, 8)) },
      modifiers: { neg, clamp, omod },
    },
    { ...common, name: 'vop3', slots: LONG_SLOTS, modifiers },
  ];
}

function vop3p({ encodingFamily, hasVop3Literal }: Architecture): Format {
  const opSelHi = join(bits(60, 59), bit(14));
  return {
    name: 'vop3p',
    encoding: 'vop3p',
    pattern: [prefix(LONG_PREFIXES[encodingFamily].vop3p)],
    dwords: 2,
    takesLiteral: hasVop3Literal,
    opcode: bits(22, 16),
    slots: LONG_SLOTS,
    modifiers: { neg, negHi: bits(10, 8), opSel: bits(13, 11), opSelHi, clamp },
    usualSettings: [[opSelHi, 7]],
  };
}

/** A factor of eight registers has fewer if `typeCode` picks a type of 6 or 4 bits. */
function factor(slot: Slot, typeCode: Field): Slot {
  return {
    ...slot,
    read(reading, type): SlotContent {
      const mixedType = type.dwords === 8 && MIXED_TYPES[typeCode.read(reading.words)];
      return slot.read(reading, mixedType ? { ...type, dwords: Number(mixedType.at(-1)) } : type);
    },
  };
}

/** The fields of a matrix product whose first bit is `at`. */
function matrixFields(at: number, { hasUnifiedRegisters }: Architecture): Pick<Format, 'slots' | 'modifiers'> {
  const field = (high: number, low = high): Field => bits(at + high, at + low);
  const result = hasUnifiedRegisters ? { accumulator: field(15) } : {};
  const modifiers = { cbsz: field(10, 8), abid: field(14, 11), blgp: field(63, 61) };
  const slots = {
    vdst: vector('dst', field(7, 0), result),
    src0: factor(source(field(40, 32), { accumulator: field(59) }), modifiers.cbsz),
    src1: factor(source(field(49, 41), { accumulator: field(60) }), modifiers.blgp),
    src2: source(field(58, 50), result),
  };
  return { slots, modifiers };
}

/** `v_mfma_ld_scale_b32` and the product after it are one instruction, if the product's first `abid` bit is set. */
function scaledMatrixFormat(base: Format, architecture: Architecture): Format {
  const { slots, modifiers } = matrixFields(64, architecture);
  const [scaleA, scaleB] = [LONG_SLOTS.src0, LONG_SLOTS.src1];
  return {
    ...base,
    name: 'mfma_scale',
    names: /^v_mfma_scale/,
    pattern: [
      [bits(31, 16), 0xd3ac],
      [bits(95, 87), 0x1a7],
      [bit(75), 1],
    ],
    dwords: 4,
    opcode: bits(86, 80),
    slots: { ...slots, scaleA: { ...scaleA, role: 'scaleA' }, scaleB: { ...scaleB, role: 'scaleB' } },
    modifiers: { cbsz: modifiers.cbsz, blgp: modifiers.blgp, opSel: bits(12, 11), opSelHi: bits(60, 59) },
    usualSettings: [],
  };
}

function matrixFormats(base: Format, architecture: Architecture): Format[] {
  const dense = { ...base, ...matrixFields(0, architecture), usualSettings: [] };
  const sparseSlots = { ...dense.slots, src1: source(longSources[1], { accumulator: bit(60) }), src2: LONG_SLOTS.src2 };
  return [
    ...(architecture.hasScaledProducts ? [scaledMatrixFormat(base, architecture)] : []),
    { ...dense, name: 'mfma', names: /^v_mfma_(?!ld_)/ },
    { ...dense, name: 'smfmac', names: /^v_smfmac/, slots: sparseSlots },
  ];
}

function vopd(): Format {
  const common = {
    encoding: 'vopd',
    pattern: [prefix('110010')],
    dwords: 2,
    takesLiteral: true,
    modifiers: {},
  } as const;
  const [firstDst, secondDst] = [bits(63, 56), bits(55, 49)];
  // One result goes to an even register and the other to an odd one, so the second's low bit is not stored.
  const secondResult: Slot = {
    role: 'dst',
    field: secondDst,
    read: ({ words }) => vectorRegister(secondDst.read(words) * 2 + (~firstDst.read(words) & 1), 1, false),
  };
  return {
    ...common,
    name: 'vopd_x',
    opcode: bits(25, 22),
    slots: { vdst: vector('dst', firstDst), src0, src1 },
    partner: {
      ...common,
      name: 'vopd_y',
      opcode: bits(21, 17),
      slots: { vdst: secondResult, src0: source(bits(40, 32)), src1: vector('source', bits(48, 41)) },
    },
  };
}

export function vectorAluFormats(architecture: Architecture): Format[] {
  const { hasSdwa, hasDpp8, hasVop3Dpp, hasDualIssue, hasAccumulators } = architecture;
  const packed = vop3p(architecture);
  const long = [packed, ...vop3Formats(architecture)];
  const withDpp = hasVop3Dpp ? [...SHORT_FORMATS, ...long] : SHORT_FORMATS;
  return [
    ...(hasSdwa ? SHORT_FORMATS.map(sdwa) : []),
    ...withDpp.map((base) => dpp(base, architecture)),
    ...(hasDpp8 ? withDpp.flatMap(dpp8) : []),
    ...SHORT_FORMATS,
    ...(hasAccumulators ? matrixFormats(packed, architecture) : []),
    ...long,
    ...(hasDualIssue ? [vopd()] : []),
  ];
}
