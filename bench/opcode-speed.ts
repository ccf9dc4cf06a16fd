/** Times every ALU opcode by itself, in each of its encodings, to find those that are far slower than the median. */
import { setFlagsFromString } from 'node:v8';
import type { Instruction, Modifiers, Operand } from '../dist/isa/instruction.js';
import type { Phase } from '../dist/isa/ir/effects.js';
import { int } from '../dist/isa/ir/integer.js';
import { listOpcodes } from '../dist/isa/list-opcodes.js';
import { Scalar } from '../dist/isa/registers.js';
import { meaningOf } from '../dist/isa/semantics/table.js';
import { findTarget, type Target } from '../dist/isa/targets.js';
import { BareWave, MODE, Registers } from '../test/isa/bare-wave.ts';
import { seededRandom } from '../test/support/random.ts';
import { figure, table } from './table.ts';

const COPIES = 4;
const [RUNS, ROUNDS] = [5, 400];
const LISTED = 25;

/** Matrix instructions have a measure of their own. */
const ALU = /^(s_|v_(?!s?mfma|s?wmma|swmmac)|ds_(b?permute|swizzle))/;

/** The samples have zero in every field, which no compiler would write. */
function usualModifiers({ encoding, extension, name }: Instruction): Modifiers {
  const packed = encoding === 'vop3p' && !name.includes('_mix') ? { opSelHi: 7 } : {};
  if (extension === 'dpp') return { ...packed, dppControl: 0x111, rowMask: 15, bankMask: 15 };
  if (extension === 'dpp8') return { ...packed, laneSelect: 0o67452301 };
  return extension === 'sdwa' ? { src0Sel: 5, src1Sel: 6, dstSel: 6 } : packed;
}

/** No copy reads what another writes. */
function copyOf(sample: Instruction, registers: Registers): Instruction {
  const operands = Object.entries<Operand | undefined>({ ...sample.operands }).map(([role, operand]) => [
    role,
    operand?.kind === 'literal' ? { ...operand, bits: 0x3fa0_3c00 } : operand && registers.fresh(operand),
  ]);
  const modifiers = { ...sample.modifiers, ...usualModifiers(sample) };
  return { ...sample, modifiers, operands: Object.fromEntries(operands) };
}

function phasesOf(sample: Instruction, target: Target): Phase[][] {
  const context = { target, waveSize: target.defaultWaveSize, mode: MODE, indexMode: 0 };
  const registers = new Registers();
  const restoreExec = [Scalar.execLo, Scalar.execHi].map(
    (index) => ({ kind: 'scalar', index, value: int(-1) }) as const,
  );
  return Array.from({ length: COPIES }, () => {
    const partner = sample.encoding === 'vopd' ? copyOf(sample, registers) : undefined;
    const phases = meaningOf({ ...copyOf(sample, registers), partner }, 0, context);
    return /cmpx|exec/.test(sample.name) ? [...phases, { writes: restoreExec }] : phases;
  });
}

/** As a double's high word, a float or two halves, each is a number near 1. Exponents and counts need small ones. */
function fillRegisters(wave: BareWave, sample: Instruction): void {
  const random = seededRandom(1);
  const isSmall = (row: number): boolean =>
    /ldexp|preop/.test(sample.name) && row % Registers.rowsOf(sample) >= Registers.rowsOf(sample) - 1;
  wave.fill((row) => (isSmall(row) ? random.below(8) : 0x3f80_3c00 | (random.below(2 ** 23) & 0x7f_03ff)));
  // A division sets this flag only for extreme operands.
  if (sample.name.includes('div_fmas')) wave.scalars.fill(0, Scalar.vccLo, Scalar.vccHi + 1);
  wave.setExec(-1n);
}

interface Timing {
  readonly title: string;
  readonly nanoseconds: number;
}

function sweep(target: Target, pattern: RegExp): Timing[] {
  const wave = new BareWave(target);
  return listOpcodes(target).flatMap((sample) => {
    const title = `${sample.name} (${[sample.encoding, sample.extension].filter(Boolean).join(' ')})`;
    if (!ALU.test(sample.name) || ['sopp', 'smem'].includes(sample.encoding) || !pattern.test(title)) return [];
    const steps = phasesOf(sample, target);
    const phases = steps.flat();
    if (phases.length === 0 || phases.some(({ action }) => action && action.kind !== 'lanesDiverged')) return [];
    wave.load(steps);
    const times = Array.from({ length: RUNS }, () => {
      fillRegisters(wave, sample);
      const start = performance.now();
      wave.run(ROUNDS);
      return performance.now() - start;
    });
    return { title, nanoseconds: (Math.min(...times) * 1e6) / ROUNDS / COPIES / (sample.encoding === 'vopd' ? 2 : 1) };
  });
}

/** `pattern` picks opcodes by their titles, and then all of those are listed. */
export function opcodeTables(targets: readonly string[], pattern?: string): string[] {
  // A run is too short to wait until V8 finds the code hot.
  setFlagsFromString('--no-liftoff');
  return targets.map((name) => {
    console.error(`timing the opcodes of ${name}`);
    const timings = sweep(findTarget(name), new RegExp(pattern ?? '')).sort((a, b) => b.nanoseconds - a.nanoseconds);
    const vector = timings.filter(({ title }) => !/^s_|dpp|sdwa/.test(title));
    const median = vector[vector.length >> 1]?.nanoseconds;
    const over = (factor: number): number => timings.filter(({ nanoseconds }) => nanoseconds > factor * median).length;
    const rows = timings
      .slice(0, pattern === undefined ? LISTED : undefined)
      .map(({ title, nanoseconds }) => [title, figure(nanoseconds), figure(nanoseconds / median)]);
    const summary = `Of ${timings.length} forms, ${over(4)} take over 4 times the median, and ${over(10)} over 10 times.`;
    return `${table([[`Opcode of ${name}`, 'ns', 'Times the median'], ...rows, ['The median without DPP or SDWA', figure(median), '1']])}\n\n${summary}`;
  });
}
