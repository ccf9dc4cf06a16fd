// An engine with one wave and no device, which runs a loop of each kind of access. It has no slow path.
import { ElfFile } from '../../dist/binary/elf.js';
import { Source } from '../../dist/binary/source.js';
import { LOCAL_APERTURE, PRIVATE_APERTURE } from '../../dist/common/address-space.js';
import { Scalar } from '../../dist/isa/registers.js';
import { findTarget } from '../../dist/isa/targets.js';
import { Engine, Flag } from '../../dist/jit/engine.js';
import { Exit } from '../../dist/jit/host.js';
import { ARENA_HIGH_WORD, PAGE_LIMITS, PAGE_SHIFT, WaveField } from '../../dist/jit/layout.js';
import { prepareWebAssembly } from '../../dist/jit/prepare.js';
import { MODE } from '../isa/bare-wave.ts';
import { buildKernel, generatedSource } from '../support/toolchain.ts';
import type { AccessKind } from './access-kinds.ts';

const [WAVE, CACHE, WINDOW_ROW] = [0x10_0000, 0x80_0000, 0x90_0800];
const [GLOBAL, LOCAL, PRIVATE] = [0x100_0000, 0x110_0400, 0x120_0000];
const SPACE_BYTES = 8192;
const LOOP_BYTES = 64;

prepareWebAssembly();

const assemble = (lines: readonly string[], target: string) =>
  buildKernel(generatedSource('kinds.s', `${lines.join('\n')}\n`), { target, toolchain: 'latest', flags: ['-c'] });

export class AccessLoops {
  private readonly words: Int32Array;
  private readonly engine: Engine;
  private readonly waveSize: number;

  /** It leaves out the kinds that the target lacks. */
  static async create(target: string, wanted: readonly AccessKind[]): Promise<AccessLoops> {
    const texts = wanted.map(({ text }) => text);
    const errors = await assemble(texts, target).then(
      () => '',
      (error) => error.stderr,
    );
    const kinds = wanted.filter((_, index) => !errors.includes(`kinds.s:${index + 1}:`));
    // The way out is never taken, but it keeps the results alive.
    const loops = kinds.map(
      ({ text }, index) => `.balign ${LOOP_BYTES}\n.L${index}: ${text}\ns_cbranch_scc0 .L${index}\ns_setpc_b64 s[0:1]`,
    );
    const code = new ElfFile(Source.fromFile(await assemble(loops, target))).sectionData('.text');
    return new AccessLoops(target, kinds, new Uint8Array(code).buffer);
  }

  private constructor(
    private readonly name: string,
    readonly kinds: readonly AccessKind[],
    code: ArrayBuffer,
  ) {
    const memory = new WebAssembly.Memory({ initial: 2 ** 16, maximum: 2 ** 16, shared: true });
    const target = findTarget(name);
    this.waveSize = target.defaultWaveSize;
    this.words = new Int32Array(memory.buffer);
    this.engine = new Engine(
      { memory, target, debuggable: false, preemptive: false, cacheAddress: CACHE, windowRow: WINDOW_ROW },
      {
        codeAt: (pc) => new DataView(code, pc % 2 ** 32),
        isBreakpoint: () => false,
        resolveAccess: () => false,
        loadScalars: () => false,
      },
    );
    const firstPage = (PAGE_LIMITS >> 2) + (GLOBAL >> PAGE_SHIFT);
    this.words.fill(GLOBAL + SPACE_BYTES, firstPage, firstPage + (SPACE_BYTES >> PAGE_SHIFT));
    this.set(WaveField.localBase, [LOCAL, SPACE_BYTES, PRIVATE, SPACE_BYTES]);
  }

  /** Gives the wave the registers that `AccessKind` describes. */
  prepare(kind: AccessKind): void {
    const lanes = Array.from({ length: this.waveSize }, (_, lane) => lane);
    const rowsOf = (lane: number): number[] => {
      const offset = kind.offsetOf(lane);
      const data = [0, 1, 2, 3].map((word) => 0x3f80_0000 + 4 * lane + word);
      return [
        lane,
        offset,
        GLOBAL + offset,
        ARENA_HIGH_WORD,
        offset,
        LOCAL_APERTURE,
        offset,
        PRIVATE_APERTURE,
        ...data,
      ];
    };
    const registers = lanes.map(rowsOf);
    const rows = registers[0].flatMap((_, row) => lanes.map((lane) => registers[lane][row]));
    const exec = [0, 1].map((word) =>
      lanes.reduce((bits, lane) => (lane >> 5 === word && kind.isActive(lane) ? bits | (1 << lane) : bits), 0),
    );
    const [raw, indexed] = this.name.startsWith('gfx9') ? [0, 0] : [3 << 28, 1 << 28];
    this.set(WaveField.vectors, rows);
    this.set(WaveField.scalars + 4 * 4, [GLOBAL, ARENA_HIGH_WORD]);
    this.set(WaveField.scalars + 4 * 8, [GLOBAL, ARENA_HIGH_WORD, 0x7fff_fffe, raw]);
    this.set(WaveField.scalars + 4 * 12, [GLOBAL, ARENA_HIGH_WORD | (4 << 16), SPACE_BYTES / 4, indexed]);
    this.set(WaveField.scalars + 4 * Scalar.execLo, exec);
    this.set(WaveField.scalars + 4 * Scalar.mode, [MODE]);
    this.set(WaveField.pc, [this.kinds.indexOf(kind) * LOOP_BYTES, ARENA_HIGH_WORD]);
  }

  /** Returns false if the access needs the slow path. */
  run(turns: number): boolean {
    this.set(WaveField.budget, [2 * turns]);
    return this.engine.run(WAVE, this.waveSize === 32 ? Flag.wave32 : 0, false) === Exit.outOfBudget;
  }

  private set(field: number, values: readonly number[]): void {
    this.words.set(values, (WAVE + field) >> 2);
  }
}
