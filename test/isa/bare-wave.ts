// An engine with one wave and no device, which runs instructions that are given by their phases.
import type { Instruction, Operand } from '../../dist/isa/instruction.js';
import type { Phase } from '../../dist/isa/ir/effects.js';
import { Scalar } from '../../dist/isa/registers.js';
import type { Target, WaveSize } from '../../dist/isa/targets.js';
import { Engine, Flag } from '../../dist/jit/engine.js';
import { ARENA_HIGH_WORD, WaveField } from '../../dist/jit/layout.js';
import { prepareWebAssembly } from '../../dist/jit/prepare.js';

/** Rounding to nearest, with denormals, as HIP's kernels have it. */
export const MODE = 0x3f0;

const WAVE = 0x10_0000;
const CODE = ARENA_HIGH_WORD * 2 ** 32;
const S_NOP = 0xbf80_0000;

prepareWebAssembly();

/** Hands out registers that no other operand has. */
export class Registers {
  private readonly next = { vector: 0, scalar: 0 };

  static rowsOf({ operands }: Instruction): number {
    return Object.values(operands).reduce((sum, operand) => sum + (operand?.kind === 'vector' ? operand.dwords : 0), 0);
  }

  fresh(operand: Operand): Operand {
    if (operand.kind !== 'vector' && operand.kind !== 'scalar') return operand;
    this.next[operand.kind] += operand.dwords;
    return { ...operand, index: this.next[operand.kind] - operand.dwords };
  }
}

export class BareWave {
  private readonly words: Int32Array;
  readonly engine: Engine;
  private steps: readonly (readonly Phase[])[] = [];
  private code = new Uint32Array();

  constructor(
    readonly target: Target,
    readonly waveSize: WaveSize = target.defaultWaveSize,
  ) {
    const memory = new WebAssembly.Memory({ initial: 2 ** 16, maximum: 2 ** 16, shared: true });
    const rewrite = ({ pc, phases }) => this.steps[(pc - CODE) / 4] ?? phases;
    this.words = new Int32Array(memory.buffer);
    this.engine = new Engine(
      { memory, target, debuggable: false, preemptive: false, cacheAddress: 0x80_0000, windowRow: 0, rewrite },
      { codeAt: (pc) => new DataView(this.code.buffer, pc - CODE), isBreakpoint: () => false },
    );
  }

  get scalars(): Int32Array {
    return this.words.subarray((WAVE + WaveField.scalars) >> 2, (WAVE + WaveField.pc) >> 2);
  }

  rows(first: number, count = 1): Int32Array {
    const start = ((WAVE + WaveField.vectors) >> 2) + first * this.waveSize;
    return this.words.subarray(start, start + count * this.waveSize);
  }

  /** Fills the first rows, and the scalars up to vcc as if they were of row -1. */
  fill(wordIn: (row: number) => number, rowCount = 48): void {
    const rows = this.rows(0, rowCount);
    for (let at = 0; at < rows.length; at++) rows[at] = wordIn(Math.floor(at / this.waveSize));
    for (let index = 0; index <= Scalar.vccHi; index++) this.scalars[index] = wordIn(-1);
  }

  setExec(mask: bigint): void {
    this.scalars[Scalar.execLo] = Number(BigInt.asIntN(32, mask));
    this.scalars[Scalar.execHi] = this.waveSize === 64 ? Number(BigInt.asIntN(32, mask >> 32n)) : 0;
  }

  /** The code is a loop of `s_nop`, each of which is given the phases of a step. */
  load(steps: readonly (readonly Phase[])[]): void {
    const branch = /^gfx1[12]/.test(this.target.name) ? 0xbfa0_0000 : 0xbf82_0000;
    this.steps = steps;
    this.code = Uint32Array.of(...steps.map(() => S_NOP), branch | (~steps.length & 0xffff));
    this.engine.forget([{ start: 0, end: Number.POSITIVE_INFINITY }]);
  }

  /** With `stepping`, each instruction is translated and run by itself. */
  run(rounds = 1, stepping = false): void {
    const { words } = this;
    const budget = (WAVE + WaveField.budget) >> 2;
    words.set([0, ARENA_HIGH_WORD], (WAVE + WaveField.pc) >> 2);
    words[budget] = rounds * this.code.length;
    const flags = (this.waveSize === 32 ? Flag.wave32 : 0) | (stepping ? Flag.stepping : 0);
    while (words[budget] > 0) this.engine.run(WAVE, flags, false);
  }
}
