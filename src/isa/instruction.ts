import type { Opcode } from './encodings/opcode-table.js';
import type { Encoding, Extension, Modifiers, Operands } from './operands.js';

export type * from './operands.js';

export interface Instruction {
  /** LLVM's mnemonic for this target, without `_e32`, `_e64`, `_sdwa` or `_dpp`. */
  readonly name: string;
  readonly encoding: Encoding;
  readonly extension?: Extension;
  /** It counts bytes, with any literal. */
  readonly size: number;
  readonly operands: Operands;
  readonly modifiers: Modifiers;
  /** The second half of a VOPD pair. */
  readonly partner?: Instruction;
  /** Its row of the opcode table, which says how it is written. */
  readonly opcode: Opcode;
}
