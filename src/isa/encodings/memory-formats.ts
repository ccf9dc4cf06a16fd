import type { Architecture } from '../targets.js';
import { bit, bits, type Field, join, prefix, type Setting, signed, type Words } from './fields.js';
import type { Format, Slot, SlotContent } from './format.js';
import { nullCode, scalarRegister, vectorRegister } from './operand-codes.js';
import { scalar, source, vector } from './slots.js';

type ModifierFields = Format['modifiers'];

function dataShare({ generation, hasAccumulators }: Architecture): Format {
  const data = { accumulator: hasAccumulators ? bit(25) : undefined };
  const gds = bit(generation === 9 ? 16 : 17);
  return {
    name: 'ds',
    encoding: 'ds',
    pattern: [prefix('110110')],
    dwords: 2,
    opcode: generation === 9 ? bits(24, 17) : bits(25, 18),
    slots: {
      vdst: vector('dst', bits(63, 56), data),
      vaddr: vector('vaddr', bits(39, 32)),
      data0: vector('data0', bits(47, 40), data),
      data1: vector('data1', bits(55, 48), data),
    },
    modifiers: { offset: bits(15, 0), ...(generation < 12 && { gds }) },
    rareSettings: generation < 12 ? [[gds, 1]] : [],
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

/** gfx942 gives the three cache bits of gfx90a new names and meanings. */
function gfx9CacheBits({ instructionSet }: Architecture, glc: Field, slc: Field, scc: Field): ModifierFields {
  if (instructionSet === 'gfx942') return { sc0: glc, nt: slc, sc1: scc };
  return instructionSet === 'gfx90a' ? { glc, slc, scc } : { glc, slc };
}

const GFX12_CACHE_BITS = { scope: bits(51, 50), temporalHint: bits(54, 52) };
const GFX12_RETURNS = bit(52);

interface FlatLayout extends Pick<Format, 'dwords' | 'opcode' | 'modifiers'> {
  readonly prefix: Setting;
  readonly segment: Field;
  readonly offset: Field;
  readonly returns: Field;
  readonly vaddr: Field;
  readonly vdata: Field;
  readonly saddr: Field;
  readonly vdst: Field;
  /** Whether a scratch access uses `vaddr`. Without this bit, it does when `saddr` is off. */
  readonly vaddrEnable?: Field;
}

function flatLayout(architecture: Architecture): FlatLayout {
  const common = {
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
  switch (architecture.generation) {
    case 9: {
      const modifiers = gfx9CacheBits(architecture, bit(16), bit(17), bit(25));
      if (architecture.hasArchitectedScratch) return { ...common, modifiers, vaddrEnable: bit(13) };
      return { ...common, modifiers: { ...modifiers, lds: bit(13) } };
    }
    case 10:
      return { ...common, offset: bits(11, 0), modifiers: { dlc: bit(12), lds: bit(13), glc: bit(16), slc: bit(17) } };
    case 11: {
      const modifiers = { dlc: bit(13), glc: bit(14), slc: bit(15) };
      return { ...common, segment: bits(17, 16), returns: bit(14), vaddrEnable: bit(55), modifiers };
    }
    case 12:
      return {
        prefix: prefix('111011'),
        dwords: 3,
        opcode: bits(21, 14),
        segment: bits(25, 24),
        offset: bits(95, 72),
        returns: GFX12_RETURNS,
        vaddr: bits(71, 64),
        vdata: bits(62, 55),
        saddr: bits(6, 0),
        vdst: bits(39, 32),
        vaddrEnable: bit(49),
        modifiers: GFX12_CACHE_BITS,
      };
  }
}

const SEGMENTS = ['flat', 'scratch', 'global'] as const;

/** On gfx9 this `saddr` is off. On gfx10 it switches a scratch access's `vaddr` off as well. */
const NO_SADDR = 127;

function flatFormats(architecture: Architecture): Format[] {
  const { generation, hasAccumulators } = architecture;
  const layout = flatLayout(architecture);
  const { saddr, vaddrEnable, returns } = layout;
  const off = generation === 9 ? NO_SADDR : nullCode(generation);
  const hasBase = (words: Words): boolean => saddr.read(words) !== off && saddr.read(words) !== NO_SADDR;
  const base: Slot = {
    role: 'sbase',
    field: saddr,
    read: ({ words }, { dwords }) => (hasBase(words) ? scalarRegister(generation, saddr.read(words), dwords) : 'off'),
  };
  const addressDwords = {
    flat: () => 2,
    scratch: (words: Words) => vaddrEnable?.read(words) ?? Number(saddr.read(words) === off),
    global: (words: Words) => (hasBase(words) ? 1 : 2),
  };
  const data = { accumulator: hasAccumulators ? bit(55) : undefined };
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
      offset: segment === 'flat' && generation < 12 ? layout.offset : signed(layout.offset),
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

function bufferFields(architecture: Architecture, isTyped: boolean): BufferFields {
  const offset = bits(11, 0);
  const glc = bit(14);
  if (architecture.generation === 11) {
    return { offset, slc: bit(12), dlc: bit(13), glc, tfe: bit(53), offen: bit(54), idxen: bit(55) };
  }
  const common = {
    offset,
    offen: bit(12),
    idxen: bit(13),
    ...(!isTyped && { lds: bit(16) }),
    ...(!architecture.hasAccumulators && { tfe: bit(55) }),
  };
  if (architecture.generation === 10) return { ...common, glc, dlc: bit(15), slc: bit(54) };
  return { ...common, ...gfx9CacheBits(architecture, glc, bit(isTyped ? 54 : 17), bit(isTyped ? 53 : 15)) };
}

function bufferFormat(architecture: Architecture, isTyped: boolean): Format {
  const { generation, hasAccumulators } = architecture;
  const fields = bufferFields(architecture, isTyped);
  const untypedOpcode = generation === 9 ? bits(24, 18) : bits(25, 18);
  const typedOpcode = generation === 10 ? join(bits(18, 16), bit(53)) : bits(18, 15);
  const encoding = isTyped ? 'mtbuf' : 'mubuf';
  const returns = bit(14);
  return {
    name: encoding,
    encoding,
    pattern: [prefix(isTyped ? '111010' : '111000')],
    dwords: 2,
    opcode: isTyped ? typedOpcode : untypedOpcode,
    slots: {
      vdata: vector('data', bits(47, 40), { accumulator: hasAccumulators ? bit(55) : undefined }),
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

function gfx12BufferFormats(): Format[] {
  const fields = { offset: signed(bits(95, 72)), tfe: bit(22), offen: bit(62), idxen: bit(63), ...GFX12_CACHE_BITS };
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
    returns: GFX12_RETURNS,
    usualSettings: [
      [fields.offen, 1],
      [GFX12_RETURNS, 1],
      [format, 1],
    ],
  } as const;
  return [
    { ...common, name: 'mtbuf', encoding: 'mtbuf', names: /^tbuffer/, modifiers: { ...fields, format } },
    { ...common, name: 'mubuf', encoding: 'mubuf', modifiers: fields },
  ];
}

export function vectorMemoryFormats(architecture: Architecture): Format[] {
  const buffers =
    architecture.generation === 12
      ? gfx12BufferFormats()
      : [bufferFormat(architecture, false), bufferFormat(architecture, true)];
  return [dataShare(architecture), ...flatFormats(architecture), ...buffers];
}
