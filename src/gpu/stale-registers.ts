/**
 * Code that is not debuggable drops the results that nothing will read, so a wave that has run under it may have old
 * values in its dead registers. Such a register is sure again once it is live, as it must have been written since.
 */
import { cached } from '../common/collections.js';
import { contains } from '../common/ranges.js';
import type { Phase } from '../isa/ir/effects.js';
import { INDEX_MODE } from '../isa/ir/state.js';
import { Scalar } from '../isa/registers.js';
import { TRANSLATED_MODE_BITS } from '../isa/semantics/mode.js';
import { meaningOf } from '../isa/semantics/table.js';
import type { Target } from '../isa/targets.js';
import { ALL, findLiveRegisters, hasRow, hasScalar, type Registers } from '../jit/liveness.js';
import { findBlocks } from '../jit/region.js';
import type { Arena } from './arena.js';
import type { LoadedCode } from './messages.js';
import type { RegisterBank, Wave } from './model.js';

interface CodePosition {
  readonly pc: number;
  readonly waveSize: Wave['size'];
  readonly mode: number;
  readonly indexMode: number;
}

function positionOf(wave: Wave): CodePosition {
  const mode = wave.scalar(Scalar.mode) & TRANSLATED_MODE_BITS;
  return { pc: wave.pc, waveSize: wave.size, mode, indexMode: wave.scalar(INDEX_MODE) };
}

export class StaleRegisters {
  /** For each wave id, this says where the wave was when the debugger attached. */
  private readonly atAttach: ReadonlyMap<number, CodePosition>;
  private readonly live = new Map<string, Registers>();

  constructor(
    private readonly arena: Arena,
    private readonly target: Target,
    private readonly code: () => readonly LoadedCode[],
    waves: readonly Wave[],
  ) {
    this.atAttach = new Map(waves.map((wave) => [wave.id, positionOf(wave)]));
  }

  has(wave: Wave, bank: RegisterBank, index: number): boolean {
    const atAttach = this.atAttach.get(wave.id);
    // No write to the mode is ever dropped.
    if (!atAttach || (bank === 'scalar' && index === Scalar.mode)) return false;
    const isIn = bank === 'scalar' ? hasScalar : hasRow;
    return !isIn(this.liveAt(atAttach), index) && !isIn(this.liveAt(positionOf(wave)), index);
  }

  /** It looks at all the code that can follow, so it finds every register dead that any region could. */
  private liveAt({ pc, ...mode }: CodePosition): Registers {
    return cached(this.live, [pc, ...Object.values(mode)].join(), () => {
      const context = { target: this.target, ...mode };
      const blocks = findBlocks({
        entry: pc,
        context,
        stepping: false,
        preemptive: false,
        limit: Infinity,
        codeAt: (address) => this.codeAt(address),
        phasesOf: (instruction, address) => meaningOf(instruction, address, context),
        isTaken: () => false,
      });
      const before: Phase = { writes: [] };
      return findLiveRegisters([[{ pc: 0, next: pc, phases: [before] }], ...blocks]).afterWrites.get(before) ?? ALL;
    });
  }

  private codeAt(pc: number): DataView | undefined {
    const code = this.code().find((range) => contains(range, pc));
    return code && this.arena.codeView(pc, code.end);
  }
}
