// How LLVM writes SOPP's and SOPK's 16 bits, and a plain number in a register's field. The meaning goes with the instruction's name.
import { hex } from '../../common/hex.js';
import { generatedTable } from '../encodings/opcode-table.js';
import type { Instruction } from '../instruction.js';
import type { Architecture, EncodingFamily } from '../targets.js';

type Syntax = (value: number, architecture: Architecture) => string;

function field(value: number, low: number, width: number): number {
  return (value >> low) & (2 ** width - 1);
}

function smallOrHex(value: number): string {
  return value <= 64 ? `${value}` : hex(value);
}

type Counter = readonly [name: string, value: number, maximum: number];

/** A counter at its maximum is not waited for, and is left out unless they all are. */
function countersText(counters: readonly Counter[]): string {
  const waited = counters.filter(([, value, maximum]) => value !== maximum);
  return (waited.length > 0 ? waited : counters).map(([name, value]) => `${name}(${value})`).join(' ');
}

function counter(name: string, value: number, low: number, width: number): Counter {
  return [name, field(value, low, width), 2 ** width - 1];
}

function splitCounters(value: number, lgkmBits: number): Counter[] {
  const vmcnt = field(value, 0, 4) | (field(value, 14, 2) << 4);
  return [['vmcnt', vmcnt, 63], counter('expcnt', value, 4, 3), counter('lgkmcnt', value, 8, lgkmBits)];
}

function packedCounters(value: number): Counter[] {
  return [counter('vmcnt', value, 10, 6), counter('expcnt', value, 0, 3), counter('lgkmcnt', value, 4, 6)];
}

const WAIT_COUNTERS: Record<EncodingFamily, (value: number) => Counter[]> = {
  gcn: (value) => splitCounters(value, 4),
  rdna2: (value) => splitCounters(value, 6),
  rdna3: packedCounters,
  rdna4: packedCounters,
};

/** The fields of `s_waitcnt`. */
export function waitCounters(value: number, { encodingFamily }: Architecture): Counter[] {
  return WAIT_COUNTERS[encodingFamily](value);
}

const DEPENDENCY_COUNTERS = [
  ['hold_cnt', 7, 1],
  ['sa_sdst', 0, 1],
  ['va_vdst', 12, 4],
  ['va_sdst', 9, 3],
  ['va_ssrc', 8, 1],
  ['va_vcc', 1, 1],
  ['vm_vsrc', 2, 3],
] as const;
const UNUSED_DEPENDENCY_BITS = 0x60;

function dependencyCounts(value: number): string {
  if (value & UNUSED_DEPENDENCY_BITS) return hex(value);
  return countersText(DEPENDENCY_COUNTERS.map(([name, low, width]) => counter(`depctr_${name}`, value, low, width)));
}

const DELAYS = [
  ...['NO_DEP', 'VALU_DEP_1', 'VALU_DEP_2', 'VALU_DEP_3', 'VALU_DEP_4', 'TRANS32_DEP_1', 'TRANS32_DEP_2'],
  ...['TRANS32_DEP_3', 'FMA_ACCUM_CYCLE_1', 'SALU_CYCLE_1', 'SALU_CYCLE_2', 'SALU_CYCLE_3'],
];
const SKIPS = ['SAME', 'NEXT', 'SKIP_1', 'SKIP_2', 'SKIP_3', 'SKIP_4'];

function aluDelay(value: number): string {
  const part = (label: string, index: number, names: string[]): string[] =>
    index === 0 ? [] : [`${label}(${names[index] ?? `/* invalid ${label.replace(/\d/, '')} value */`})`];
  const parts = [
    ...part('instid0', field(value, 0, 4), DELAYS),
    ...part('instskip', field(value, 4, 3), SKIPS),
    ...part('instid1', field(value, 7, 4), DELAYS),
  ];
  return parts.join(' | ') || '0';
}

function symbolicName(architecture: Architecture, table: 'hwreg' | 'sendmsg', value: number): string | undefined {
  return new RegExp(`(\\w+)=${value}\\b`).exec(generatedTable(architecture, table))?.[1];
}

/** Only graphics sends a message with an operation, and those stay numbers. */
function messageText(value: number, architecture: Architecture): string {
  const name = symbolicName(architecture, 'sendmsg', value);
  if (name) return `sendmsg(${name})`;
  if (architecture.hasWideMessageIds) return value < 256 ? `sendmsg(${value}, 0, 0)` : `${value}`;
  const [id, operation, stream] = [field(value, 0, 4), field(value, 4, 3), field(value, 8, 2)];
  return value === (id | (operation << 4) | (stream << 8)) ? `sendmsg(${id}, ${operation}, ${stream})` : `${value}`;
}

function hardwareRegister(value: number, architecture: Architecture): string {
  const [id, offset, width] = [field(value, 0, 6), field(value, 6, 5), field(value, 11, 5) + 1];
  const name = symbolicName(architecture, 'hwreg', id) ?? id;
  return offset === 0 && width === 32 ? `hwreg(${name})` : `hwreg(${name}, ${offset}, ${width})`;
}

function indexMode(value: number): string {
  return value > 15
    ? hex(value)
    : `gpr_idx(${['SRC0', 'SRC1', 'SRC2', 'DST'].filter((_, bit) => field(value, bit, 1))})`;
}

const VERSIONS: Readonly<Record<number, string>> = { 0: 'GFX7', 4: 'GFX10', 6: 'GFX11', 9: 'GFX12' };
const VERSION_FLAGS = ['W64', 'W32', 'MDP'];
const UNUSED_VERSION_BITS = 0x1f00;

function version(value: number): string {
  if (value & UNUSED_VERSION_BITS) return hex(value);
  const number = field(value, 0, 8);
  let text = VERSIONS[number] ? `UC_VERSION_${VERSIONS[number]}` : `${number}`;
  for (const flag of VERSION_FLAGS.filter((_, index) => field(value, 13 + index, 1))) {
    text = `${text.includes('|') ? `(${text})` : text}|UC_VERSION_${flag}_BIT`;
  }
  return text;
}

export const BRANCHES = /^s_(c?branch|call|subvector_loop)/;

const SYNTAXES: readonly (readonly [names: RegExp, syntax: Syntax])[] = [
  [BRANCHES, (value) => `${value}`],
  [/^s_endpgm$/, (value) => (value === 0 ? '' : `${value}`)],
  [/^s_waitcnt$/, (value, architecture) => countersText(waitCounters(value, architecture))],
  [/^s_(waitcnt_depctr|wait_alu)$/, dependencyCounts],
  [/^s_version$/, version],
  [/^s_delay_alu$/, aluDelay],
  [/^s_[gs]etreg/, hardwareRegister],
  [/^s_sendmsg/, messageText],
  [/^s_set_gpr_idx_/, indexMode],
  [/^s_(wait_|clause|inst_prefetch|set_inst_prefetch|round_mode|ttracedata_imm)/, (value) => hex(value)],
];

export function immediateText({ name, encoding, opcode }: Instruction, value: number): string {
  const syntax = SYNTAXES.find(([names]) => names.test(name))?.[1];
  if (syntax) return syntax(value, opcode.architecture);
  return encoding === 'sopk' ? hex(value) : smallOrHex(value);
}
