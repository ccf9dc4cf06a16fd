/** Decodes code ahead of the waves, for the checks that look at what may come next. */

import { cached } from '../../common/collections.js';
import type { WorkerContext } from '../../gpu/instrument-contract.js';
import { decode } from '../../isa/decode.js';
import type { Instruction } from '../../isa/instruction.js';
import type { WaveSize } from '../../isa/targets.js';

export interface CodeStep {
  readonly instruction: Instruction;
  /** A wave can go on to these addresses within its function. A call has a successor, and leaves the function too. */
  readonly successors: readonly number[];
  readonly leavesFunction: boolean;
}

/** This `s_nop 0x7762` is the `UNSEEN` of python/wavebreak_triton/spare_memory.py. */
const AFTER_DEBUGGERS_OWN = 0xbf80_7762;

function stepOf(instruction: Instruction, pc: number): CodeStep {
  const { name, size, modifiers } = instruction;
  const next = pc + size;
  const target = next + (((modifiers.simm16 ?? 0) << 16) >> 16) * 4;
  const ends = /^s_(endpgm|setpc|code_end)/.test(name);
  const successors =
    name === 's_branch' ? [target] : name.startsWith('s_cbranch') ? [target, next] : ends ? [] : [next];
  return { instruction, successors, leavesFunction: /^s_(setpc|swappc|call)/.test(name) };
}

export class CodeReader {
  private readonly steps = { 32: new Map<number, CodeStep | undefined>(), 64: new Map<number, CodeStep | undefined>() };

  constructor(private readonly worker: WorkerContext) {}

  at(pc: number, waveSize: WaveSize): CodeStep | undefined {
    return cached(this.steps[waveSize], pc, () => {
      const code = this.worker.codeAt(pc);
      const instruction = code && decode(this.worker.target, waveSize, code, 0);
      return instruction && stepOf(instruction, pc);
    });
  }

  /** Whether it is a barrier or an access that a Triton kernel has only so as to keep its values. */
  isDebuggersOwn(pc: number, { size }: Instruction): boolean {
    const next = this.worker.codeAt(pc + size);
    return next !== undefined && next.byteLength >= 4 && next.getUint32(0, true) === AFTER_DEBUGGERS_OWN;
  }

  forget(): void {
    this.steps[32].clear();
    this.steps[64].clear();
  }
}
