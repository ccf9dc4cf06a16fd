import type { Encoding, Extension, Modifiers, Operand, Operands } from '../operands.js';
import type { Architecture } from '../targets.js';
import type { Field, Setting, Words } from './fields.js';

/** What the operands of one instruction are read from. */
export interface Reading {
  readonly architecture: Architecture;
  readonly words: Words;
  /** Takes the dword after the instruction. It returns undefined where the format allows none, or the code ends. */
  literal(): Operand | undefined;
}

/** How LLVM prints a constant in a source. The default is 32 bits. */
export type ConstantType = 'b64' | 'i16' | 'f16';

/** What an opcode says about one of its operands, beyond the slot that holds it. */
export interface OperandType {
  readonly dwords: number;
  /** The register file, where the slot allows another. */
  readonly file?: 'sgpr' | 'agpr';
  /** The field holds a plain number, as in `s_sendmsg_rtn_b32`. */
  readonly isNumber?: boolean;
  /** A vector register is named by halves, as in `v1.h`. */
  readonly half?: boolean;
  readonly constant?: ConstantType;
}

/**
 * `source` is the next free one of src0 to src2. `data` is dst, data0 or both, as the instruction's name says.
 * `simm16` only marks where that modifier stands in the text.
 */
export type Role = keyof Operands | 'source' | 'data' | 'simm16';

/** It is undefined if the encoding is illegal. */
export type SlotContent = Operand | 'off' | undefined;

/** A place in a format that can hold an operand. */
export interface Slot {
  readonly role: Role;
  /** Absent for an implicit operand. */
  readonly field?: Field;
  /** The field takes the codes of constants too. */
  readonly takesConstants?: boolean;
  read(reading: Reading, type: OperandType): SlotContent;
}

export interface Format {
  /** The key of its opcode table. */
  readonly name: string;
  readonly encoding: Encoding;
  readonly extension?: Extension;
  /** The fixed bits. Where several formats match, the first that has the opcode wins. */
  readonly pattern: readonly Setting[];
  /** The length without a literal. */
  readonly dwords: number;
  /** Counts the further dwords of an image instruction's address list. */
  readonly extraDwords?: Field;
  readonly takesLiteral?: boolean;
  readonly opcode: Field;
  /** A format with none is only decoded as far as its name and size. */
  readonly slots: Readonly<Record<string, Slot>>;
  readonly modifiers: { readonly [Key in keyof Modifiers]?: Field };
  /** This bit is set when an atomic returns the old value. */
  readonly returns?: Field;
  /** Corrects `modifiers.offset` where its meaning depends on other fields. */
  readonly offset?: (words: Words) => number;
  /** The second half of a VOPD pair. */
  readonly partner?: Format;
  /** Picks this format's opcodes from those of another that has the same pattern. */
  readonly names?: RegExp;
  /** Values with which an instruction shows all of its operands. */
  readonly usualSettings?: readonly Setting[];
  /** Values without which LLVM refuses a few opcodes. */
  readonly rareSettings?: readonly Setting[];
}
