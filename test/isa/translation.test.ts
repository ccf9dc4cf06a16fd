// In the samples every operand is register 0, so each result overwrites its own sources.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { listOpcodes } from '../../dist/isa/list-opcodes.js';
import { meaningOf } from '../../dist/isa/semantics/table.js';
import { prepareWebAssembly } from '../../dist/jit/prepare.js';
import { RegionCompiler } from '../../dist/jit/region-compiler.js';
import { Routines } from '../../dist/jit/routines.js';
import { INSTRUCTION_SETS } from './oracle.ts';

prepareWebAssembly();
const memory = new WebAssembly.Memory({ initial: 2 ** 16, maximum: 2 ** 16, shared: true });

/** Values that all lanes share take other paths through the compiler. */
function withScalarSources(instruction) {
  const operands = Object.entries(instruction.operands).map(([role, operand]) => [
    role,
    role.startsWith('src') && operand.kind === 'vector' ? { ...operand, kind: 'scalar' } : operand,
  ]);
  return { ...instruction, operands: Object.fromEntries(operands) };
}

for (const target of INSTRUCTION_SETS) {
  test(`every opcode of ${target.name} becomes valid WebAssembly`, () => {
    const waveSize = target.defaultWaveSize;
    const routines = new Routines(memory, {}, true);
    const options = { waveSize, stepping: false, debuggable: true, isBreakpoint: () => false };
    const samples = listOpcodes(target);
    const uniform = samples.filter(({ encoding, extension }) => encoding.startsWith('vop3') && !extension);
    const failures = [...samples, ...uniform.map(withScalarSources)].flatMap((instruction) => {
      try {
        const phases = meaningOf(instruction, 0, { target, waveSize, mode: 0x3f0, indexMode: 0 });
        new RegionCompiler([[{ pc: 0, next: instruction.size, phases }]], routines, options).compile().link(memory);
        return [];
      } catch (error) {
        return [`${instruction.name} in ${instruction.opcode.format.name}: ${error.message}`];
      }
    });
    assert.deepEqual(failures, []);
  });
}
