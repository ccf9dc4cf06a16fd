// Learns an opcode's operands by changing one field at a time and seeing which part of LLVM's text follows.
import { hex } from '../../src/common/hex.js';
import type { Field } from '../../src/isa/encodings/fields.js';
import type { ConstantType, Slot } from '../../src/isa/encodings/format.js';
import { Code, INVERSE_TWO_PI } from '../../src/isa/encodings/operand-codes.js';
import { isClean, LITERAL, operandsOf, type Probe } from './probe.js';

export interface LearntOperand {
  readonly slot: string;
  readonly dwords: number;
  readonly properties: readonly string[];
}

interface Sighting {
  readonly position: number;
  readonly operand: string;
  readonly isClean: boolean;
}

/** Aligned for every tuple, and unlike the 0 in all other fields. */
const MARK = 16;
const INVERSE_TWO_PI_AS_HALF = 0x3118;
const MARKED = /^(?:[sva]\[?[1-9]\d|(?:sendmsg\()?16\b|0x10\b)/;

async function sight(probe: Probe, field: Field, value: number): Promise<Sighting | undefined> {
  const text = await probe.with([field, value]).text();
  const operands = operandsOf(text);
  const position = operands.findIndex((operand) => MARKED.test(operand));
  return position < 0 ? undefined : { position, operand: operands[position], isClean: isClean(text) };
}

function dwordsOf(operand: string): number {
  const range = /^\w\[(\d+):(\d+)\]/.exec(operand);
  return range ? Number(range[2]) - Number(range[1]) + 1 : 1;
}

async function constantType(probe: Probe, field: Field, position: number): Promise<ConstantType[]> {
  const scalar = probe.format.extension === 'sdwa' ? Code.v0 : 0;
  const show = async (code: number): Promise<string | undefined> =>
    operandsOf(await probe.with([field, scalar + code]).text())[position]?.split(' ')[0];
  const [inline, literal] = await Promise.all([
    show(Code.inverseTwoPi),
    probe.format.takesLiteral && show(Code.literal),
  ]);
  if (inline === `${INVERSE_TWO_PI}`) return ['b64'];
  if (inline === hex(INVERSE_TWO_PI_AS_HALF)) return ['i16'];
  return literal === hex(LITERAL & 0xffff) ? ['f16'] : [];
}

async function learnSlot(probe: Probe, name: string, slot: Slot): Promise<[number, LearntOperand] | undefined> {
  const { field } = slot;
  if (!field) return undefined;
  if (slot.role === 'simm16') {
    const [before, after] = (await Promise.all([probe.text(), probe.with([field, 1]).text()])).map(operandsOf);
    const position = after.findIndex((operand, index) => operand !== before[index]);
    return position < 0 ? undefined : [position, { slot: name, dwords: 1, properties: [] }];
  }
  const width = field.positions.length;
  // The top bit switches between scalar and vector registers, or away from an implicit vcc.
  const hasSwitch = width === 9 || (slot.role === 'sdst' && probe.format.extension === 'sdwa');
  const values = hasSwitch ? [MARK + 2 ** (width - 1), MARK] : [MARK];
  const seen = (await Promise.all(values.map((value) => sight(probe, field, value)))).filter((one) => !!one);
  const clean = seen.filter((sighting) => sighting.isClean);
  const sightings = clean.length > 0 ? clean : seen;
  if (sightings.length === 0) return undefined;

  const operands = sightings.map(({ operand }) => operand);
  const has = (pattern: RegExp): boolean => operands.some((operand) => pattern.test(operand));
  const properties: string[] = [];
  const holdsVectors = slot.takesConstants ? width === 9 : name === 'vdst';
  if (has(/^a/)) properties.push('agpr');
  else if (holdsVectors && !has(/^v/)) properties.push('sgpr');
  if (has(/^(\d|sendmsg)/)) properties.push('number');
  if (has(/^v\d+\.l/)) properties.push('half');
  const [{ position }] = sightings;
  if (slot.takesConstants && !has(/^a/)) properties.push(...(await constantType(probe, field, position)));
  return [position, { slot: name, dwords: slot.role === 'vaddr' ? 1 : dwordsOf(operands[0]), properties }];
}

function implicitOperand(operand: string, followsSource: boolean): LearntOperand | undefined {
  const [word] = operand.split(' ');
  if (word.startsWith('vcc')) {
    return { slot: followsSource ? 'vccIn' : 'vccOut', dwords: word === 'vcc' ? 2 : 1, properties: [] };
  }
  if (word === hex(LITERAL)) return { slot: 'literal', dwords: 1, properties: [] };
  return word === hex(LITERAL & 0xffff) ? { slot: 'literal', dwords: 1, properties: ['f16'] } : undefined;
}

/** In the order of the text. */
export async function learnOperands(probe: Probe): Promise<LearntOperand[]> {
  const slots = Object.entries(probe.format.slots);
  if (slots.length === 0) return [];
  const [text, ...found] = await Promise.all([
    probe.text(),
    ...slots.map(([name, slot]) => learnSlot(probe, name, slot)),
  ]);
  const operands: (LearntOperand | undefined)[] = [];
  for (const [position, operand] of found.filter((one) => !!one)) operands[position] = operand;
  for (const [position, operand] of operandsOf(text).entries()) {
    const followsSource = operands.slice(0, position).some((earlier) => earlier?.slot.startsWith('src'));
    operands[position] ??= implicitOperand(operand, followsSource);
  }
  return operands.filter((operand) => !!operand);
}
