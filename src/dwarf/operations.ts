/** Turns the bytes of a DWARF expression into a list of operations. */
import { fromLittleEndian } from '../common/bytes.js';
import { hex } from '../common/hex.js';
import { Cursor } from './cursor.js';
import { errors } from './errors.js';
import type { Unit } from './unit.js';

type OperandKind = 'u1' | 'u2' | 'u4' | 'u8' | 's1' | 's2' | 's4' | 's8' | 'uleb' | 'sleb' | 'address' | 'offset' | 'index';
type BlockKind = 'block' | 'block1';

/** Each opcode's name and operands. Opcodes that differ only in how an operand is stored share a name. */
const STANDARD = {
  0x03: ['addr', 'address'],
  0x06: ['deref'],
  0x08: ['const', 'u1'],
  0x09: ['const', 's1'],
  0x0a: ['const', 'u2'],
  0x0b: ['const', 's2'],
  0x0c: ['const', 'u4'],
  0x0d: ['const', 's4'],
  0x0e: ['const', 'u8'],
  0x0f: ['const', 's8'],
  0x10: ['const', 'uleb'],
  0x11: ['const', 'sleb'],
  0x12: ['dup'],
  0x13: ['drop'],
  0x14: ['over'],
  0x15: ['pick', 'u1'],
  0x16: ['swap'],
  0x17: ['rot'],
  0x18: ['xderef'],
  0x19: ['abs'],
  0x1a: ['and'],
  0x1b: ['div'],
  0x1c: ['minus'],
  0x1d: ['mod'],
  0x1e: ['mul'],
  0x1f: ['neg'],
  0x20: ['not'],
  0x21: ['or'],
  0x22: ['plus'],
  0x23: ['plus_uconst', 'uleb'],
  0x24: ['shl'],
  0x25: ['shr'],
  0x26: ['shra'],
  0x27: ['xor'],
  0x28: ['bra', 's2'],
  0x29: ['eq'],
  0x2a: ['ge'],
  0x2b: ['gt'],
  0x2c: ['le'],
  0x2d: ['lt'],
  0x2e: ['ne'],
  0x2f: ['skip', 's2'],
  0x90: ['reg', 'uleb'],
  0x91: ['fbreg', 'sleb'],
  0x92: ['breg', 'uleb', 'sleb'],
  0x93: ['piece', 'uleb'],
  0x94: ['deref', 'u1'],
  0x95: ['xderef', 'u1'],
  0x96: ['nop'],
  0x98: ['call', 'u2'],
  0x99: ['call', 'u4'],
  0x9a: ['call_ref', 'offset'],
  0x9c: ['call_frame_cfa'],
  0x9d: ['bit_piece', 'uleb', 'uleb'],
  0x9e: ['implicit_value', 'block'],
  0x9f: ['stack_value'],
  0xa0: ['implicit_pointer', 'offset', 'sleb'],
  0xa1: ['addr', 'index'],
  0xa2: ['const', 'index'],
  0xa3: ['entry_value', 'block'],
  0xa4: ['const_type', 'uleb', 'block1'],
  0xa5: ['regval_type', 'uleb', 'uleb'],
  0xa6: ['deref', 'u1', 'uleb'],
  0xa7: ['xderef', 'u1', 'uleb'],
  0xa8: ['convert', 'uleb'],
  0xa9: ['reinterpret', 'uleb'],
  0xf3: ['entry_value', 'block'],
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
