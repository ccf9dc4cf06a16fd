import type { Architecture, EncodingFamily } from '../targets.js';
import { bit, bits, type Field, join, prefix, type Setting, signed, type Words } from './fields.js';
import type { Format, Slot, SlotContent } from './format.js';
import { nullCode, scalarRegister, vectorRegister } from './operand-codes.js';
import { scalar, source, vector } from './slots.js';

type ModifierFields = Format['modifiers'];

const DATA_SHARE_FIELDS: Record<EncodingFamily, { readonly opcode: Field; readonly gds?: Field }> = {
  gcn: { opcode: bits(24, 17), gds: bit(16) },
  rdna2: { opcode: bits(25, 18), gds: bit(17) },
  rdna3: { opcode: bits(25, 18), gds: bit(17) },
  rdna4: { opcode: bits(25, 18) },
};

function dataShare({ encodingFamily, hasUnifiedRegisters }: Architecture): Format {
  const data = { accumulator: hasUnifiedRegisters ? bit(25) : undefined };
  const { opcode, gds } = DATA_SHARE_FIELDS[encodingFamily];
  return {
    name: 'ds',
    encoding: 'ds',
    pattern: [prefix('110110')],
    dwords: 2,
    opcode,
    slots: {
      vdst: vector('dst', bits(63, 56), data),
      vaddr: vector('vaddr', bits(39, 32)),
      data0: vector('data0', bits(47, 40), data),
      data1: vector('data1', bits(55, 48), data),
    },
    modifiers: { offset: bits(15, 0), ...(gds && { gds }) },
    rareSettings: gds ? [[gds, 1]] : [],
  };
}

/** A per-lane address whose width depends on other fields. With no dwords it is `off`. */
function address(field: Field, countDwords: (words: Words) => number): Slot {
  return {
    role: 'vaddr',
    field,
    read({ words }): SlotContent {
      const dwords = countDwords(words);
      return dwords === 0 ? 'off' : vectorRegister(field.read(words), dwords, false);
    },
  };
}

function gcnCacheBits({ hasScopeBits, hasSccBit }: Architecture, glc: Field, slc: Field, scc: Field): ModifierFields {
  if (hasScopeBits) return { sc0: glc, nt: slc, sc1: scc };
  return hasSccBit ? { glc, slc, scc } : { glc, slc };
}

const RDNA4_CACHE_BITS = { scope: bits(51, 50), temporalHint: bits(54, 52) };
const RDNA4_RETURNS = bit(52);

interface FlatLayout extends Pick<Format, 'dwords' | 'opcode' | 'modifiers'> {
  readonly prefix: Setting;
  readonly segment: Field;
  readonly offset: Field;
  readonly returns: Field;
  readonly vaddr: Field;
  readonly vdata: Field;
  readonly saddr: Field;
  readonly vdst: Field;
  /** This says whether a scratch access uses `vaddr`. Without this bit, it does when `saddr` is off. */
  readonly vaddrEnable?: Field;
  /** The code of a `saddr` that is off, if it is not that of null. */
  readonly off?: number;
  /** The offset is signed in the flat segment too. */
  readonly isAlwaysSigned?: boolean;
}

/** On GCN this `saddr` is off. On RDNA 2 it switches a scratch access's `vaddr` off as well. */
const NO_SADDR = 127;

const SHORT_FLAT = {
  prefix: prefix('110111'),
  dwords: 2,
  opcode: bits(24, 18),
  segment: bits(15, 14),
  offset: bits(12, 0),
  returns: bit(16),
  vaddr: bits(39, 32),
  vdata: bits(47, 40),
  saddr: bits(54, 48),
  vdst: bits(63, 56),
};

const FLAT_LAYOUTS: Record<EncodingFamily, (architecture: Architecture) => FlatLayout> = {
  gcn: (architecture) => {
    const modifiers = gcnCacheBits(architecture, bit(16), bit(17), bit(25));
    if (architecture.hasArchitectedScratch) return { ...SHORT_FLAT, off: NO_SADDR, modifiers, vaddrEnable: bit(13) };
    return { ...SHORT_FLAT, off: NO_SADDR, modifiers: { ...modifiers, lds: bit(13) } };
  },
  rdna2: () => ({
    ...SHORT_FLAT,
    offset: bits(11, 0),
    modifiers: { dlc: bit(12), lds: bit(13), glc: bit(16), slc: bit(17) },
  }),
  rdna3: () => {
    const modifiers = { dlc: bit(13), glc: bit(14), slc: bit(15) };
    return { ...SHORT_FLAT, segment: bits(17, 16), returns: bit(14), vaddrEnable: bit(55), modifiers };
  },
  rdna4: () => ({
    prefix: prefix('111011'),
    dwords: 3,
    opcode: bits(21, 14),
    segment: bits(25, 24),
    offset: bits(95, 72),
    isAlwaysSigned: true,
    returns: RDNA4_RETURNS,
    vaddr: bits(71, 64),
    vdata: bits(62, 55),
    saddr: bits(6, 0),
    vdst: bits(39, 32),
    vaddrEnable: bit(49),
    modifiers: RDNA4_CACHE_BITS,
  }),
};

const SEGMENTS = ['flat', 'scratch', 'global'] as const;

function flatFormats(architecture: Architecture): Format[] {
  const { encodingFamily, hasUnifiedRegisters } = architecture;
  const layout = FLAT_LAYOUTS[encodingFamily](architecture);
  const { saddr, vaddrEnable, returns, off = nullCode(architecture) } = layout;
  const hasBase = (words: Words): boolean => saddr.read(words) !== off && saddr.read(words) !== NO_SADDR;
  const base: Slot = {
    role: 'sbase',
    field: saddr,
    read: ({ words }, { dwords }) => (hasBase(words) ? scalarRegister(architecture, saddr.read(words), dwords) : 'off'),
  };
  const addressDwords = {
    flat: () => 2,
    scratch: (words: Words) => vaddrEnable?.read(words) ?? Number(saddr.read(words) === off),
    global: (words: Words) => (hasBase(words) ? 1 : 2),
  };
  const data = { accumulator: hasUnifiedRegisters ? bit(55) : undefined };
  return SEGMENTS.map((segment, code) => ({
    name: segment,
    encoding: segment,
    pattern: [layout.prefix, [layout.segment, code]],
    dwords: layout.dwords,
    opcode: layout.opcode,
    slots: {
      vdst: vector('dst', layout.vdst, data),
      vaddr: address(layout.vaddr, addressDwords[segment]),
      vdata: vector('data0', layout.vdata, data),
      ...(segment !== 'flat' && { saddr: base }),
    },
    modifiers: {
      offset: segment === 'flat' && !layout.isAlwaysSigned ? layout.offset : signed(layout.offset),
      ...layout.modifiers,
    },
    returns,
    usualSettings: [
      [returns, 1],
      [saddr, off],
      ...(vaddrEnable && segment === 'scratch' ? [[vaddrEnable, 1] as const] : []),
    ],
  }));
}

interface BufferFields extends ModifierFields {
  readonly offen: Field;
  readonly idxen: Field;
}

function bufferAddress(field: Field, { offen, idxen }: BufferFields): Slot {
  return address(field, (words) => offen.read(words) + idxen.read(words));
}

const BUFFER_OFFSET = bits(11, 0);

/** GCN and RDNA 2 have these fields in the same places. */
function earlyBufferFields({ hasUnifiedRegisters }: Architecture, isTyped: boolean): BufferFields {
  return {
    offset: BUFFER_OFFSET,
    offen: bit(12),
    idxen: bit(13),
    ...(!isTyped && { lds: bit(16) }),
    ...(!hasUnifiedRegisters && { tfe: bit(55) }),
  };
}

function bufferFormat(
  { hasUnifiedRegisters }: Architecture,
  isTyped: boolean,
  opcode: Field,
  fields: BufferFields,
): Format {
  const encoding = isTyped ? 'mtbuf' : 'mubuf';
  const returns = bit(14);
  return {
    name: encoding,
    encoding,
    pattern: [prefix(isTyped ? '111010' : '111000')],
    dwords: 2,
    opcode,
    slots: {
      vdata: vector('data', bits(47, 40), { accumulator: hasUnifiedRegisters ? bit(55) : undefined }),
      vaddr: bufferAddress(bits(39, 32), fields),
      srsrc: scalar('sbase', bits(52, 48), 4),
      soffset: { ...source(bits(63, 56)), role: 'soffset' },
    },
    modifiers: { ...fields, ...(isTyped && { format: bits(25, 19) }) },
    returns,
    usualSettings: [
      [fields.offen, 1],
      [returns, 1],
    ],
    rareSettings: fields.lds ? [[fields.lds, 1]] : [],
  };
}

function rdna4BufferFormats(): Format[] {
  const fields = { offset: signed(bits(95, 72)), tfe: bit(22), offen: bit(62), idxen: bit(63), ...RDNA4_CACHE_BITS };
  const format = bits(61, 55);
  const common = {
    pattern: [prefix('110001')],
    dwords: 3,
    opcode: bits(21, 14),
    slots: {
      vdata: vector('data', bits(39, 32)),
      vaddr: bufferAddress(bits(71, 64), fields),
      srsrc: scalar('sbase', bits(47, 41)),
      soffset: scalar('soffset', bits(6, 0)),
    },
    returns: RDNA4_RETURNS,
    usualSettings: [
      [fields.offen, 1],
      [RDNA4_RETURNS, 1],
      [format, 1],
    ],
  } as const;
  return [
    { ...common, name: 'mtbuf', encoding: 'mtbuf', names: /^tbuffer/, modifiers: { ...fields, format } },
    { ...common, name: 'mubuf', encoding: 'mubuf', modifiers: fields },
  ];
}

const BUFFER_FORMATS: Record<EncodingFamily, (architecture: Architecture) => Format[]> = {
  gcn: (architecture) =>
    [false, true].map((isTyped) =>
      bufferFormat(architecture, isTyped, isTyped ? bits(18, 15) : bits(24, 18), {
        ...earlyBufferFields(architecture, isTyped),
        ...gcnCacheBits(architecture, bit(14), bit(isTyped ? 54 : 17), bit(isTyped ? 53 : 15)),
      }),
    ),
  rdna2: (architecture) =>
    [false, true].map((isTyped) => {
      const fields = { ...earlyBufferFields(architecture, isTyped), glc: bit(14), dlc: bit(15), slc: bit(54) };
      return bufferFormat(architecture, isTyped, isTyped ? join(bits(18, 16), bit(53)) : bits(25, 18), fields);
    }),
  rdna3: (architecture) => {
    const cacheBits = { slc: bit(12), dlc: bit(13), glc: bit(14) };
    const fields = { offset: BUFFER_OFFSET, ...cacheBits, tfe: bit(53), offen: bit(54), idxen: bit(55) };
    return [
      bufferFormat(architecture, false, bits(25, 18), fields),
      bufferFormat(architecture, true, bits(18, 15), fields),
    ];
  },
  rdna4: rdna4BufferFormats,
};

export function vectorMemoryFormats(architecture: Architecture): Format[] {
  const buffers = BUFFER_FORMATS[architecture.encodingFamily](architecture);
  return [dataShare(architecture), ...flatFormats(architecture), ...buffers];
}
