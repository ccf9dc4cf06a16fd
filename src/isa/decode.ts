import { MAX_WORDS, type Words } from './encodings/fields.js';
import type { Format, Reading } from './encodings/format.js';
import { OpcodeFinder } from './encodings/opcode-finder.js';
import type { Opcode } from './encodings/opcode-table.js';
import type { Instruction, Modifiers, Operand, Operands } from './instruction.js';
import { Scalar } from './registers.js';
import type { Architecture, WaveSize } from './targets.js';

type Writable<T> = { -readonly [Key in keyof T]: T[Key] };

/** Reused, because decoding is synchronous and an instruction keeps none of it. */
const words: Words = new Uint32Array(MAX_WORDS);

class InstructionReading implements Reading {
  readonly words = words;
  readonly architecture: Architecture;
  private readonly format: Format;
  private readonly literalOffset: number;
  private hasLiteral = false;

  constructor(
    opcode: Opcode,
    private readonly code: DataView,
    private readonly offset: number,
  ) {
    this.architecture = opcode.architecture;
    this.format = opcode.format;
    this.literalOffset = offset + 4 * (this.format.dwords + (this.format.extraDwords?.read(words) ?? 0));
  }

  get size(): number {
    return this.literalOffset - this.offset + (this.hasLiteral ? 4 : 0);
  }

  literal(): Operand | undefined {
    if (!this.format.takesLiteral || this.literalOffset + 4 > this.code.byteLength) return undefined;
    this.hasLiteral = true;
    return { kind: 'literal', bits: this.code.getUint32(this.literalOffset, true) };
  }
}

/** The instruction at `offset`, or undefined if it is illegal or runs past the end of `code`. */
export function decode(
  target: Architecture,
  waveSize: WaveSize,
  code: DataView,
  offset: number,
): Instruction | undefined {
  const available = code.byteLength - offset;
  if (offset < 0 || available < 4) return undefined;
  for (let index = 0; index < MAX_WORDS; index++) {
    words[index] = 4 * index + 4 <= available ? code.getUint32(offset + 4 * index, true) : 0;
  }
  const finder = OpcodeFinder.for(target, waveSize);
  const opcode = finder.find(words);
  if (!opcode) return undefined;
  const reading = new InstructionReading(opcode, code, offset);
  if (reading.size > available) return undefined;
  if (!opcode.format.partner) return readInstruction(opcode, reading);

  const second = finder.findIn(opcode.format.partner, words);
  const partner = second && readInstruction(second, reading);
  const first = readInstruction(opcode, reading);
  return first && partner && { ...first, partner: { ...partner, size: first.size } };
}

function readInstruction(opcode: Opcode, reading: InstructionReading): Instruction | undefined {
  const modifiers = readModifiers(opcode.format);
  const operands = readOperands(opcode, reading, modifiers);
  if (!operands) return undefined;
  const { encoding, extension } = opcode.format;
  return { name: opcode.name, encoding, extension, size: reading.size, operands, modifiers, opcode };
}

function readModifiers(format: Format): Modifiers {
  const modifiers: Writable<Modifiers> = {};
  let key: keyof Modifiers;
  for (key in format.modifiers) modifiers[key] = format.modifiers[key]?.read(words);
  if (format.offset) modifiers.offset = format.offset(words);
  return modifiers;
}

function readOperands(opcode: Opcode, reading: Reading, modifiers: Modifiers): Operands | undefined {
  const operands: Writable<Operands> = {};
  const returns = opcode.isAtomic && opcode.format.returns?.read(words) === 1;
  for (const { slot, role, type } of opcode.operands) {
    const hasNoResult = modifiers.lds === 1 || (opcode.isAtomic && !returns);
    if (role === 'simm16' || (role === 'dst' && hasNoResult)) continue;
    const hasStatus = modifiers.tfe === 1 && slot.role === 'data' && !opcode.isAtomic;
    const operand = slot.read(reading, hasStatus ? { ...type, dwords: type.dwords + 1 } : type);
    if (!operand) return undefined;
    if (operand === 'off') continue;
    operands[role] = operand;
    if (returns && slot.role === 'data') operands.dst = oldValue(opcode, operand);
  }
  // The one implicit vcc that the text leaves out.
  if (opcode.name === 'v_dual_cndmask_b32') operands.src2 = { kind: 'scalar', index: Scalar.vccLo, dwords: 1 };
  return operands;
}

/** Scalar and buffer atomics return into their data. That of a compare-and-swap is twice as wide as its result. */
function oldValue(opcode: Opcode, data: Operand): Operand {
  return 'dwords' in data && opcode.name.includes('cmpswap') ? { ...data, dwords: data.dwords / 2 } : data;
}
