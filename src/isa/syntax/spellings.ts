// How LLVM writes the modifiers that follow the operands.
import { hex } from '../../common/hex.js';
import type { Instruction, Modifiers } from '../instruction.js';
import { truthTable } from '../operands.js';
import { bufferFormat, swizzle, temporalHint } from './memory-modifiers.js';

export interface Spelling {
  /** Its word in the opcode tables. */
  readonly name: string;
  readonly field: keyof Modifiers;
  /** Finds it in LLVM's text, for the sweep. */
  readonly pattern: RegExp;
  /** The tables record which bit of the field stands at each place of its `[...]`: `-` is the usual digit, and `z` is 0. */
  readonly isList?: boolean;
  /** Returns undefined where LLVM leaves it out. */
  print(value: number, instruction: Instruction, places: string): string | undefined;
}

type Print = Spelling['print'];

function flag(field: keyof Modifiers, name: string = field): Spelling {
  return { name, field, pattern: new RegExp(` ${name}(?!\\S)`), print: (value) => (value ? name : undefined) };
}

/** `name:VALUE`, left out where `show` gives nothing. */
function valued(
  field: keyof Modifiers,
  name: string,
  show: (...args: Parameters<Print>) => string | number | undefined = (value) => value || undefined,
): Spelling {
  return {
    name,
    field,
    pattern: new RegExp(` ${name}:\\S+`),
    print(...args): string | undefined {
      const shown = show(...args);
      return shown === undefined ? undefined : `${name}:${shown}`;
    },
  };
}

function list(field: keyof Modifiers, name: string, usual: (instruction: Instruction) => number = () => 0): Spelling {
  const spelling = valued(field, name, (value, instruction, places) => {
    const shown = [...places].map((place) =>
      place === '-' ? usual(instruction) : place === 'z' ? 0 : (value >> Number(place)) & 1,
    );
    return shown.every((digit) => digit === usual(instruction)) ? undefined : `[${shown}]`;
  });
  return { ...spelling, isList: true };
}

function lanes(selectors: number, count: number, width: number): string {
  return `[${Array.from({ length: count }, (_, lane) => (selectors >> (lane * width)) & (2 ** width - 1))}]`;
}

const FIXED_DPP_CONTROLS: Readonly<Record<number, string>> = {
  304: 'wave_shl:1',
  308: 'wave_rol:1',
  312: 'wave_shr:1',
  316: 'wave_ror:1',
  320: 'row_mirror',
  321: 'row_half_mirror',
  322: 'row_bcast:15',
  323: 'row_bcast:31',
};

function dppControl(value: number, { opcode }: Instruction): string {
  if (value < 0x100) return `quad_perm:${lanes(value, 4, 2)}`;
  const share = opcode.architecture.hasRowShare ? 'row_share' : 'row_newbcast';
  const counted = ['row_shl', 'row_shr', 'row_ror', undefined, undefined, share, 'row_xmask'][(value >> 4) & 15];
  return counted ? `${counted}:${value & 15}` : (FIXED_DPP_CONTROLS[value] ?? '/* Invalid dpp_ctrl value */');
}

const SDWA_SELECTS = ['BYTE_0', 'BYTE_1', 'BYTE_2', 'BYTE_3', 'WORD_0', 'WORD_1', 'DWORD'];
const SDWA_UNUSED = ['UNUSED_PAD', 'UNUSED_SEXT', 'UNUSED_PRESERVE'];
const OUTPUT_MODIFIERS = [undefined, 'mul:2', 'mul:4', 'div:2'];
const SCOPES = [undefined, 'SCOPE_SE', 'SCOPE_DEV', 'SCOPE_SYS'];

function offset(value: number, instruction: Instruction): string | number | undefined {
  if (value === 0) return undefined;
  return instruction.name === 'ds_swizzle_b32' ? swizzle(value) : value;
}

/** `v_cvt_f32_fp8` numbers its byte with the two low bits of op_sel, swapped. `v_cvt_sr_*` uses the two high ones. */
function byteSelect(opSel: number, { name }: Instruction): number | undefined {
  return (name.startsWith('v_cvt_sr') ? opSel >> 2 : ((opSel & 1) << 1) | ((opSel >> 1) & 1)) || undefined;
}

function smallNumber(value: number): string | number | undefined {
  return value > 10 ? hex(value) : value || undefined;
}

/** A swap between lanes has two of DPP's flags, in op_sel. */
function swapFlag(name: string, bit: number): Spelling {
  const spelling = valued('opSel', name, (value) => (value >> bit) & 1 || undefined);
  return { ...spelling, name: `swap_${name}`, pattern: new RegExp(`(?<=_swap_.*) ${name}:1`) };
}

/** They come in the order of the text. */
export const SPELLINGS: readonly Spelling[] = [
  valued('format', 'format', (value, { opcode }) => bufferFormat(value, opcode.architecture)),
  flag('idxen'),
  flag('offen'),
  valued('offset', 'offset', offset),
  valued('offset', 'offset0', (value) => value & 255 || undefined),
  valued('offset', 'offset1', (value) => value >> 8 || undefined),
  { ...flag('lds'), name: 'store_lds', pattern: /^buffer_store.* lds/ },
  ...(['gds', 'glc', 'sc0', 'slc', 'nt', 'dlc', 'scc', 'sc1'] as const).map((field) => flag(field)),
  valued('temporalHint', 'th', temporalHint),
  valued('scope', 'scope', (value) => SCOPES[value]),
  { ...flag('lds'), pattern: /(?<!_store.*) lds/ },
  flag('tfe'),
  valued('neg', 'bitop3', (_, { modifiers }) => smallNumber(truthTable(modifiers))),
  list('opSel', 'op_sel'),
  list('opSelHi', 'op_sel_hi', ({ name }) => (name.includes('_mix') ? 0 : 1)),
  valued('opSel', 'index_key', (value) => value & 3 || undefined),
  list('neg', 'neg_lo'),
  list('negHi', 'neg_hi'),
  valued('opSel', 'byte_sel', byteSelect),
  flag('clamp'),
  { name: 'omod', field: 'omod', pattern: / (mul|div):\d/, print: (value) => OUTPUT_MODIFIERS[value] },
  valued('dstSel', 'dst_sel', (value) => SDWA_SELECTS[value] ?? value),
  valued('dstUnused', 'dst_unused', (value) => SDWA_UNUSED[value] ?? value),
  valued('src0Sel', 'src0_sel', (value) => SDWA_SELECTS[value] ?? value),
  valued('src1Sel', 'src1_sel', (value) => SDWA_SELECTS[value] ?? value),
  { name: 'dpp', field: 'dppControl', pattern: / \S+ (?=row_mask)/, print: dppControl },
  valued('rowMask', 'row_mask', (value) => hex(value)),
  valued('bankMask', 'bank_mask', (value) => hex(value)),
  valued('boundControl', 'bound_ctrl'),
  valued('laneSelect', 'dpp8', (value) => lanes(value, 8, 3)),
  valued('fetchInactive', 'fi'),
  swapFlag('bound_ctrl', 1),
  swapFlag('fi', 0),
  valued('cbsz', 'cbsz'),
  valued('abid', 'abid'),
  valued('blgp', 'blgp'),
  { ...list('blgp', 'neg'), name: 'matrix_neg' },
];

/** A modifier that is written around a source. Some opcodes read a field as another one than its name says. */
export interface SourceSpelling {
  readonly name: string;
  readonly field: keyof Modifiers;
  readonly effect: 'neg' | 'abs' | 'sext';
}

export const SOURCE_SPELLINGS: readonly SourceSpelling[] = [
  { name: 'neg', field: 'neg', effect: 'neg' },
  { name: 'abs', field: 'abs', effect: 'abs' },
  { name: 'sext', field: 'sext', effect: 'sext' },
  { name: 'neg_as_sext', field: 'neg', effect: 'sext' },
  { name: 'neg_hi_as_abs', field: 'negHi', effect: 'abs' },
];
