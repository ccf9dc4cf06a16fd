// In the samples every operand is register 0, so each result overwrites its own sources.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { listOpcodes } from '../../dist/isa/list-opcodes.js';
import { meaningOf } from '../../dist/isa/semantics/table.js';
import { findTarget } from '../../dist/isa/targets.js';
import { prepareWebAssembly } from '../../dist/jit/prepare.js';
import { RegionCompiler } from '../../dist/jit/region-compiler.js';
import { Routines } from '../../dist/jit/routines.js';
import { decodeWords, MAIN_SETS } from './oracle.ts';

prepareWebAssembly();
const memory = new WebAssembly.Memory({ initial: 2 ** 16, maximum: 2 ** 16, shared: true });

function link(instruction, phases, routines, options) {
  const region = new RegionCompiler([[{ pc: 0, next: instruction.size, phases }]], routines, options).compile();
  for (const code of [region, ...region.helpers.map((build) => build())]) code.link(memory);
}

/** Values that all lanes share take other paths through the compiler. */
function withScalarSources(instruction) {
  const operands = Object.entries(instruction.operands).map(([role, operand]) => [
    role,
    role.startsWith('src') && operand.kind === 'vector' ? { ...operand, kind: 'scalar' } : operand,
  ]);
  return { ...instruction, operands: Object.fromEntries(operands) };
}

const MAIN_NAMES = new Set(MAIN_SETS.flatMap((target) => listOpcodes(target).map(({ name }) => name)));

for (const target of [...MAIN_SETS, findTarget('gfx950')]) {
  test(`every opcode of ${target.name} becomes valid WebAssembly`, () => {
    const waveSize = target.defaultWaveSize;
    const routines = new Routines(memory, {}, { features: target, watchable: true, windowRow: 0 });
    const options = { waveSize, stepping: false, debuggable: true, isBreakpoint: () => false };
    const samples = listOpcodes(target).filter(({ name }) => MAIN_SETS.includes(target) || !MAIN_NAMES.has(name));
    const uniform = samples.filter(({ encoding, extension }) => encoding.startsWith('vop3') && !extension);
    let stopping = 0;
    const failures = [...samples, ...uniform.map(withScalarSources)].flatMap((instruction) => {
      try {
        const phases = meaningOf(instruction, 0, { target, waveSize, mode: 0x3f0, indexMode: 0 });
        if (phases[0]?.action?.service?.kind === 'unimplemented') stopping++;
        link(instruction, phases, routines, options);
        return [];
      } catch (error) {
        return [`${instruction.name} in ${instruction.opcode.format.name}: ${error.message}`];
      }
    });
    assert.deepEqual(failures, []);
    // An instruction with no meaning becomes a valid stop, which tests nothing.
    assert.ok(uniform.length > 50 && stopping < samples.length / 4, `${stopping} of ${samples.length} have no meaning`);
  });
}

// The mode keeps the flags, and enables every trap.
test('every float opcode becomes valid WebAssembly with its exceptions', () => {
  const target = findTarget('gfx1201');
  const routines = new Routines(memory, {}, { features: target, watchable: true, windowRow: 0 });
  const options = { waveSize: 32, stepping: false, debuggable: true, isBreakpoint: () => false };
  const trapping = listOpcodes(target).filter((instruction) => {
    // The short forms and the other comparisons add nothing.
    if (instruction.extension || /^vop[12c]/.test(instruction.encoding) || /_cmpx?_(?!lt)/.test(instruction.name))
      return false;
    const phases = meaningOf(instruction, 0, { target, waveSize: 32, mode: 0x47_f0f0, indexMode: 0 });
    if (phases.at(-1)?.action?.kind !== 'exception') return false;
    link(instruction, phases, routines, options);
    return true;
  });
  assert.ok(trapping.length > 150, `only ${trapping.length} can trap`);
});

// llvm-mc refuses the same pairs.
test('a DPP control that the target lacks stops the wave', () => {
  const controls = { wave_shl: 0x130, row_bcast: 0x142, row_share: 0x150, row_xmask: 0x161 };
  const lacking = MAIN_SETS.map((target) => {
    const waveSize = target.defaultWaveSize;
    const stops = ([, control]) => {
      const move = decodeWords(target, waveSize, [0x7e00_02fa, 0xff00_0001 + (control << 8)]);
      const [{ action }] = meaningOf(move, 0, { target, waveSize, mode: 0x3f0, indexMode: 0 });
      return action?.kind === 'service';
    };
    return [
      target.name,
      Object.entries(controls)
        .filter(stops)
        .map(([name]) => name)
        .join(' '),
    ];
  });
  assert.deepEqual(Object.fromEntries(lacking), {
    gfx906: 'row_share row_xmask',
    gfx90a: 'row_xmask',
    gfx942: 'row_xmask',
    gfx1030: 'wave_shl row_bcast',
    gfx1100: 'wave_shl row_bcast',
    gfx1201: 'wave_shl row_bcast',
  });
});
