// Finds the opcodes that LLVM knows.
import { MAX_WORDS, type Setting, withSettings } from '../../src/isa/encodings/fields.js';
import type { Format } from '../../src/isa/encodings/format.js';
import { formatsOf } from '../../src/isa/encodings/formats.js';
import { candidateFor, matches } from '../../src/isa/encodings/opcode-finder.js';
import { Code } from '../../src/isa/encodings/operand-codes.js';
import type { Target } from '../../src/isa/targets.js';
import { isClean, type Oracle, Probe } from './probe.js';

export interface Discovery {
  readonly number: number;
  /** An encoding that LLVM accepts, with every register numbered 0. */
  readonly probe: Probe;
  readonly text: string;
}

const EXTENSION_MARKS = { sdwa: /_sdwa\b|^v_nop/, dpp: / row_mask:/, dpp8: / dpp8:/ };

/** Every subset, the full one first. */
function subsets<T>(items: readonly T[]): T[][] {
  if (items.length === 0) return [[]];
  const rest = subsets(items.slice(1));
  return [...rest.map((subset) => [items[0], ...subset]), ...rest];
}

/** Settings of which LLVM accepts at least one for each opcode, best first. */
function attempts(format: Format): Setting[][] {
  const vectorSources = Object.values(format.slots).flatMap(({ field, takesConstants }): Setting[] =>
    takesConstants && field?.positions.length === 9 && format.extension !== 'sdwa' ? [[field, Code.v0]] : [],
  );
  const usual = subsets([...(format.usualSettings ?? []), ...vectorSources]);
  return subsets(format.rareSettings ?? [])
    .reverse()
    .flatMap((rare) => usual.map((settings) => [...settings, ...rare]));
}

async function discoverOpcode(blank: Probe, number: number, earlier: readonly Format[]): Promise<Discovery[]> {
  const { format } = blank;
  const probes = attempts(format).map((settings) => blank.with([format.opcode, number], ...settings));
  const texts = await Promise.all(probes.map((probe) => probe.text()));
  const best = texts.some(isClean) ? texts.findIndex(isClean) : texts.findIndex(Boolean);
  const [probe, text] = [probes[best], texts[best]];
  if (text === undefined || format.names?.test(text) === false) return [];
  if (format.extension && !EXTENSION_MARKS[format.extension].test(text)) return [];
  const isTaken = earlier.some(
    (other) => (other.names?.test(text) ?? true) && matches(candidateFor(other), probe.words),
  );
  return isTaken ? [] : [{ number, probe, text }];
}

/** The opcodes of each format, by the format's name. */
export async function discover(target: Target, oracle: Oracle): Promise<Map<string, Discovery[]>> {
  const formats = formatsOf(target);
  const found = new Map<string, Promise<Discovery[]>>();
  for (const [index, whole] of formats.entries()) {
    for (const format of whole.partner ? [whole, whole.partner] : [whole]) {
      if (found.has(format.name)) continue;
      const blank = new Probe(oracle, format, withSettings(new Uint32Array(MAX_WORDS), format.pattern));
      const numbers = Array.from({ length: 2 ** format.opcode.positions.length }, (_, number) => number);
      const opcodes = Promise.all(numbers.map((number) => discoverOpcode(blank, number, formats.slice(0, index))));
      found.set(
        format.name,
        opcodes.then((each) => each.flat()),
      );
    }
  }
  // Waiting only now lets the oracle ask LLVM about all formats at once.
  return new Map(await Promise.all(Array.from(found, async ([name, opcodes]) => [name, await opcodes] as const)));
}
