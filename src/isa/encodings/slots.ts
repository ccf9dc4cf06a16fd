// The kinds of operand field that several formats share.
import { Scalar } from '../registers.js';
import type { Field } from './fields.js';
import type { Role, Slot, SlotContent } from './format.js';
import { Code, halfRegister, scalarRegister, scalarSource, vectorRegister } from './operand-codes.js';

interface VectorOptions {
  /** When set, the register is an accumulator. */
  readonly accumulator?: Field;
  /** The register's number, and not op_sel, picks the half of a 16-bit operand. */
  readonly numbersHalves?: boolean;
}

/** The field holds the register's code divided by `scale`. */
export function scalar(role: Role, field: Field, scale = 1): Slot {
  return {
    role,
    field,
    read({ architecture, words }, { dwords, isNumber }): SlotContent {
      const value = field.read(words);
      return isNumber ? { kind: 'integer', value } : scalarRegister(architecture, value * scale, dwords);
    },
  };
}

export function vector(role: Role, field: Field, { accumulator, numbersHalves }: VectorOptions = {}): Slot {
  return {
    role,
    field,
    read({ architecture, words }, { dwords, file, half }): SlotContent {
      const number = field.read(words);
      if (file === 'sgpr') return scalarRegister(architecture, number, dwords);
      if (half && numbersHalves) return halfRegister(number);
      return vectorRegister(number, dwords, file === 'agpr' || accumulator?.read(words) === 1);
    },
  };
}

/** A register or a constant. Only a 9-bit field reaches the vector registers. */
export function source(field: Field, { accumulator, numbersHalves }: VectorOptions = {}): Slot {
  return {
    role: 'source',
    field,
    takesConstants: true,
    read(reading, type): SlotContent {
      const code = field.read(reading.words);
      if (type.isNumber) return { kind: 'integer', value: code };
      if (code < Code.v0) return scalarSource(reading, code, type);
      if (type.file === 'sgpr') return undefined;
      if (type.half && numbersHalves) return halfRegister(code - Code.v0);
      const isAccumulator = type.file === 'agpr' || accumulator?.read(reading.words) === 1;
      return vectorRegister(code - Code.v0, type.dwords, isAccumulator);
    },
  };
}

function vcc(role: Role): Slot {
  return { role, read: (_, { dwords }) => ({ kind: 'scalar', index: Scalar.vccLo, dwords }) };
}

/** The operands that no field names. */
export const IMPLICIT_SLOTS: Readonly<Record<string, Slot>> = {
  vccOut: vcc('sdst'),
  vccIn: vcc('source'),
  literal: { role: 'source', read: (reading) => reading.literal() },
};
