// Learns which modifiers LLVM prints for an opcode, by flipping their bits one at a time.
import type { Field } from '../../src/isa/encodings/fields.js';
import type { Modifiers } from '../../src/isa/instruction.js';
import { SOURCE_SPELLINGS, SPELLINGS, type Spelling } from '../../src/isa/syntax/spellings.js';
import { operandsOf, type Probe } from './probe.js';

const SOURCE_EFFECTS = { neg: /^(-|neg\()/, abs: /^\|/, sext: /^sext\(/ };

/** The text after flipping each bit of a field. Wide fields show all there is to see in their first nine. */
function flips(probe: Probe, field: Field): Promise<(string | undefined)[]> {
  const value = field.read(probe.words);
  return Promise.all(field.positions.slice(0, 9).map((_, bit) => probe.with([field, value ^ (1 << bit)]).text()));
}

function bitsWhere(texts: readonly (string | undefined)[], test: (text: string) => boolean): number[] {
  return texts.flatMap((text, bit) => (text !== undefined && test(text) ? [bit] : []));
}

function learnSpelling(spelling: Spelling, base: string, flipped: readonly (string | undefined)[]): string[] {
  const shown = (text = ''): string | undefined => spelling.pattern.exec(text)?.[0];
  const live = bitsWhere(flipped, (text) => shown(text) !== shown(base));
  if (live.length === 0) return shown(base) === undefined ? [] : [spelling.name];
  if (!spelling.isList) return [spelling.name];

  const digits = (text?: string): string[] | undefined => shown(text)?.match(/\b\d\b/g) ?? undefined;
  const usual = spelling.name === 'op_sel_hi' && !base.includes('_mix') ? '1' : '0';
  const length = (digits(base) ?? digits(flipped[live[0]]) ?? []).length;
  const at = (text: string | undefined, place: number): string => digits(text)?.[place] ?? usual;
  const places = Array.from(
    { length },
    (_, place) =>
      live.find((bit) => at(flipped[bit], place) !== at(base, place)) ?? (at(base, place) === usual ? '-' : 'z'),
  );
  return [`${spelling.name}=${places.join('')}`];
}

/** The words for the last part of an opcode's shape. */
export async function learnModifiers(probe: Probe, base: string): Promise<string[]> {
  const fields = Object.entries(probe.format.modifiers) as [keyof Modifiers, Field][];
  const flipped = new Map(
    await Promise.all(fields.map(async ([key, field]) => [key, await flips(probe, field)] as const)),
  );
  const aroundSources = SOURCE_SPELLINGS.flatMap(({ name, field, effect }) => {
    const isAffected = (operand: string): boolean => SOURCE_EFFECTS[effect].test(operand);
    const live = bitsWhere(flipped.get(field) ?? [], (text) => operandsOf(text).some(isAffected));
    return live.length > 0 ? [`${name}=${live.join('')}`] : [];
  });
  const trailing = SPELLINGS.flatMap((spelling) => {
    const texts = flipped.get(spelling.field);
    return texts ? learnSpelling(spelling, base, texts) : [];
  });
  return [...aroundSources, ...trailing];
}
