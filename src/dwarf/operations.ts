/** Turns the bytes of a DWARF expression into a list of operations. */
import { fromLittleEndian } from '../common/bytes.js';
import { hex } from '../common/hex.js';
import { Cursor } from './cursor.js';
import type { Unit } from './die.js';
import { errors } from './errors.js';

type OperandKind =
  'u1' | 'u2' | 'u4' | 'u8' | 's1' | 's2' | 's4' | 's8' | 'uleb' | 'sleb' | 'address' | 'offset' | 'index';
type BlockKind = 'block' | 'block1';

/** Each opcode's name and operands. Opcodes that differ only in how an operand is stored share a name. */
const STANDARD = {
  3: ['addr', 'address'],
  6: ['deref'],
  8: ['const', 'u1'],
  9: ['const', 's1'],
  10: ['const', 'u2'],
  11: ['const', 's2'],
  12: ['const', 'u4'],
  13: ['const', 's4'],
  14: ['const', 'u8'],
  15: ['const', 's8'],
  16: ['const', 'uleb'],
  17: ['const', 'sleb'],
  18: ['dup'],
  19: ['drop'],
  20: ['over'],
  21: ['pick', 'u1'],
  22: ['swap'],
  23: ['rot'],
  24: ['xderef'],
  25: ['abs'],
  26: ['and'],
  27: ['div'],
  28: ['minus'],
  29: ['mod'],
  30: ['mul'],
  31: ['neg'],
  32: ['not'],
  33: ['or'],
  34: ['plus'],
  35: ['plus_uconst', 'uleb'],
  36: ['shl'],
  37: ['shr'],
  38: ['shra'],
  39: ['xor'],
  40: ['bra', 's2'],
  41: ['eq'],
  42: ['ge'],
  43: ['gt'],
  44: ['le'],
  45: ['lt'],
  46: ['ne'],
  47: ['skip', 's2'],
  144: ['reg', 'uleb'],
  145: ['fbreg', 'sleb'],
  146: ['breg', 'uleb', 'sleb'],
  147: ['piece', 'uleb'],
  148: ['deref', 'u1'],
  149: ['xderef', 'u1'],
  150: ['nop'],
  152: ['call', 'u2'],
  153: ['call', 'u4'],
  154: ['call_ref', 'offset'],
  156: ['call_frame_cfa'],
  157: ['bit_piece', 'uleb', 'uleb'],
  158: ['implicit_value', 'block'],
  159: ['stack_value'],
  160: ['implicit_pointer', 'offset', 'sleb'],
  161: ['addr', 'index'],
  162: ['const', 'index'],
  163: ['entry_value', 'block'],
  164: ['const_type', 'uleb', 'block1'],
  165: ['regval_type', 'uleb', 'uleb'],
  166: ['deref', 'u1', 'uleb'],
  167: ['xderef', 'u1', 'uleb'],
  168: ['convert', 'uleb'],
  169: ['reinterpret', 'uleb'],
  243: ['entry_value', 'block'],
} as const satisfies Record<number, readonly [string, ...(OperandKind | BlockKind)[]]>;

/** AMD's extensions: the number after `DW_OP_LLVM_user`, the opcode of older releases, and the operation. */
const HETEROGENEOUS = [
  [1, undefined, ['nop']],
  [2, 0xe1, ['form_aspace_address']],
  [3, 0xe2, ['push_lane']],
  [4, 0xe3, ['offset']],
  [5, 0xe4, ['offset_uconst', 'uleb']],
  [6, 0xe5, ['bit_offset']],
  [7, 0xe6, ['call_frame_entry_reg', 'uleb']],
  [8, 0xe7, ['undefined']],
  [9, 0xe8, ['aspace_bregx', 'uleb', 'sleb']],
  [10, 0xea, ['piece_end']],
  [11, 0xeb, ['extend', 'uleb', 'uleb']],
  [12, 0xec, ['select_bit_piece', 'uleb', 'uleb']],
] as const;

const LLVM_USER = 0xe9;
const [LIT0, REG0, BREG0, SHORT_FORMS] = [0x30, 0x50, 0x70, 32];

export type OperationName = (typeof STANDARD)[keyof typeof STANDARD][0] | (typeof HETEROGENEOUS)[number][2][0];
type Shape = readonly [OperationName, ...(OperandKind | BlockKind)[]];

export interface Operation {
  readonly name: OperationName;
  readonly operands: readonly bigint[];
  readonly block?: Buffer;
  /** Where it starts and ends in the expression, for branches. */
  readonly start: number;
  readonly end: number;
}

const EXTENSION_NAMES = new Set<OperationName>(HETEROGENEOUS.slice(1).map(([, , [name]]) => name));

export function isExtension(operation: Operation): boolean {
  return EXTENSION_NAMES.has(operation.name);
}

function readOperand(cursor: Cursor, kind: OperandKind, unit: Unit): bigint {
  if (kind === 'uleb' || kind === 'sleb') return cursor.bigLeb(kind === 'sleb');
  if (kind === 'index') return BigInt(unit.indexedAddress(cursor.uleb()));
  const size = kind === 'address' ? unit.addressSize : kind === 'offset' ? unit.offsetSize : Number(kind[1]);
  const value = fromLittleEndian(cursor.bytes(size));
  return kind[0] === 's' ? BigInt.asIntN(8 * size, value) : value;
}

/** The operation's shape, and the operand that the opcode itself holds. */
function readOpcode(cursor: Cursor): [Shape, bigint[]] {
  const opcode = cursor.byte();
  if (opcode >= LIT0 && opcode < BREG0 + SHORT_FORMS) {
    const shape: Shape = opcode < REG0 ? ['const'] : opcode < BREG0 ? ['reg'] : ['breg', 'sleb'];
    return [shape, [BigInt((opcode - LIT0) % SHORT_FORMS)]];
  }
  const number = opcode === LLVM_USER ? cursor.uleb() : undefined;
  const shape: Shape | undefined =
    STANDARD[opcode as keyof typeof STANDARD] ??
    HETEROGENEOUS.find(([user, old]) => user === number || old === opcode)?.[2];
  if (!shape) throw errors.unsupported(`operation ${hex(opcode)}${number === undefined ? '' : ` ${number}`}`);
  return [shape, []];
}

export function parseExpression(bytes: Buffer, unit: Unit): Operation[] {
  const operations: Operation[] = [];
  const cursor = new Cursor(bytes);
  while (!cursor.atEnd) {
    const start = cursor.offset;
    const [[name, ...kinds], operands] = readOpcode(cursor);
    let block: Buffer | undefined;
    for (const kind of kinds) {
      if (kind === 'block' || kind === 'block1') block = cursor.bytes(kind === 'block' ? cursor.uleb() : cursor.byte());
      else operands.push(readOperand(cursor, kind, unit));
    }
    operations.push({ name, operands, block, start, end: cursor.offset });
  }
  return operations;
}
