import assert from 'node:assert/strict';
import { decode } from '../../dist/isa/decode.js';
import { disassemble } from '../../dist/isa/disassemble.js';
import { TARGETS } from '../../dist/isa/targets.js';
import { FURTHER_TARGETS } from '../support/toolchain.ts';

export const INSTRUCTION_SETS = TARGETS.filter((target) => target.name === target.instructionSet);

/** The others only add instructions to one of these. */
export const MAIN_SETS = INSTRUCTION_SETS.filter(({ name }) => !FURTHER_TARGETS.includes(name));

/** Each instruction set at each of its wave sizes. */
export const MODES = INSTRUCTION_SETS.flatMap((target) =>
  (target.hasWave32 ? [32, 64] : [64]).map((waveSize) => ({ target, waveSize })),
);

export function decodeWords(target, waveSize, words) {
  return decode(target, waveSize, new DataView(Uint32Array.from(words).buffer), 0);
}

const GRAPHICS = /^(image_|exp |export |v_interp_|lds_(param|direct)_load|ds_(param|direct)_load)/;

/** Asserts that each `{ words, text, dwords }` from LLVM is what we make of those words. */
export function assertAgreement(target, waveSize, cases) {
  const differences = cases.flatMap(({ words, text, dwords }) => {
    const instruction = decodeWords(target, waveSize, words);
    const expected = `${GRAPHICS.test(text) ? text.split(' ')[0] : text} (${4 * dwords} bytes)`;
    const actual = `${disassemble(instruction)} (${instruction?.size} bytes)`;
    return actual === expected ? [] : [{ words: words.map((word) => word.toString(16)).join(' '), expected, actual }];
  });
  assert.deepEqual(differences.slice(0, 10), []);
}
