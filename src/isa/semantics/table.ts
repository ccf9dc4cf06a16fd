/** Finds an instruction's meaning by its name. */
import type { Instruction } from '../instruction.js';
import type { Phase, Service } from '../ir/effects.js';
import { atomic } from './atomics.js';
import { BLOCK_MOVES } from './block-moves.js';
import { BYTE_CONVERSIONS } from './byte-conversions.js';
import { BYTES } from './bytes.js';
import { COMPARISONS } from './compare.js';
import { CONTROL } from './control.js';
import { CONVERSIONS } from './convert.js';
import { CROSS_LANE } from './cross-lane.js';
import { CUBE } from './cube.js';
import { DIVISION } from './division.js';
import { dotProduct } from './dot-products.js';
import { type Raised, withExceptions } from './exceptions.js';
import { FLOAT_ARITHMETIC } from './float-arithmetic.js';
import { HARDWARE_REGISTERS } from './hardware-registers.js';
import { loadOrStore } from './loads-and-stores.js';
import { matrixProduct } from './matrix-products.js';
import type { Context } from './mode.js';
import { type Meaning, type Meanings, Operation } from './operation.js';
import { RELATIVE_MOVES, withIndexedOperands } from './relative-registers.js';
import { SCALAR_ALU } from './scalar-alu.js';
import { scalarStoreOrAtomic } from './scalar-stores.js';
import { SHORT_CONVERSIONS, scaledConversion } from './scaled-conversions.js';
import { Unsupported } from './sources.js';
import { TRANSPOSED_LOADS } from './transposed-loads.js';
import { VECTOR_INTEGER } from './vector-integer.js';
import { VECTOR_SHORT } from './vector-short.js';

const FAMILIES: readonly Meanings[] = [
  SCALAR_ALU,
  CONTROL,
  HARDWARE_REGISTERS,
  COMPARISONS,
  VECTOR_INTEGER,
  VECTOR_SHORT,
  BYTES,
  FLOAT_ARITHMETIC,
  DIVISION,
  CUBE,
  CONVERSIONS,
  BYTE_CONVERSIONS,
  SHORT_CONVERSIONS,
  TRANSPOSED_LOADS,
  BLOCK_MOVES,
  CROSS_LANE,
  RELATIVE_MOVES,
];

const BY_NAME = new Map<string, Meaning | undefined>();
for (const family of FAMILIES) {
  for (const [names, meaning] of Object.entries(family))
    for (const name of names.split(' ')) BY_NAME.set(name, meaning);
}

function stopFor(service: Service): Phase[] {
  return [{ writes: [], action: { kind: 'service', service } }];
}

export const ILLEGAL: Phase[] = stopFor({ kind: 'illegal' });

function describe(instruction: Instruction, pc: number, context: Context): { phases: Phase[]; raised: Raised } {
  const name = instruction.name.replace('v_dual_', 'v_');
  if (!BY_NAME.has(name))
    BY_NAME.set(
      name,
      loadOrStore(name) ??
        atomic(name) ??
        scalarStoreOrAtomic(name) ??
        dotProduct(name) ??
        matrixProduct(name) ??
        scaledConversion(name),
    );
  const meaning = BY_NAME.get(name);
  if (!meaning) throw new Unsupported();
  const op = new Operation(instruction, pc, context);
  meaning(op);
  return { phases: op.finish(), raised: op.raised };
}

export function meaningOf(instruction: Instruction, pc: number, context: Context): Phase[] {
  const { name, partner, encoding } = instruction;
  const plain = (each: Instruction): Phase[] => {
    const { phases, raised } = describe(each, pc, context);
    return withExceptions(phases, raised, context);
  };
  try {
    if (partner) {
      // Both halves of a pair read before either writes.
      const [x, y] = [instruction, partner].map((each) => describe(each, pc, context));
      const writes = [...x.phases, ...y.phases].flatMap((phase) => phase.writes);
      return withExceptions([{ writes }], { bits: x.raised.bits.or(y.raised.bits), isScalar: false }, context);
    }
    const isIndexed = context.indexMode !== 0 && encoding.startsWith('vop');
    return isIndexed ? withIndexedOperands(instruction, context.indexMode, plain) : plain(instruction);
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    const names = partner ? `${name} :: ${partner.name}` : name;
    return stopFor({ kind: 'unimplemented', instruction: `${names} ${error.message}`.trim() });
  }
}
