/** Looks along the paths after an instruction, to spare a wave from being followed where the waits are all there. */

import type { Instruction } from '../../../isa/instruction.js';
import type { Context } from '../../../isa/semantics/mode.js';
import { meaningOf } from '../../../isa/semantics/table.js';
import type { CodeReader } from '../code-reader.js';
import { afterInstruction, type InFlight, unitsOf } from './counters.js';
import { conflictWith, type Destination, landsLater } from './registers.js';

const INSTRUCTIONS_READ = 2000;

export function arrivesAtBarrier({ name }: Instruction): boolean {
  return name === 's_barrier' || name.startsWith('s_barrier_signal');
}

export class LookAhead {
  constructor(
    private readonly code: CodeReader,
    private readonly context: Context,
    private readonly pc: number,
  ) {}

  mayUseEarly(destination: Destination, issued: InFlight): boolean {
    return this.meets(issued, (instruction, pc, inFlight) => {
      const conflict = conflictWith(destination, instruction, () => meaningOf(instruction, pc, this.context));
      const isOrdered =
        conflict?.use === 'overwrite' && landsLater(inFlight, unitsOf(instruction), this.context.target);
      return conflict !== undefined && !isOrdered;
    });
  }

  mayReachBarrier(issued: InFlight): boolean {
    return this.meets(issued, arrivesAtBarrier);
  }

  /** Returns the memory instructions that this branch leaves out if no lane is on. */
  skippedAccesses(): Instruction[] {
    const { waveSize } = this.context;
    const branch = this.code.at(this.pc, waveSize);
    const [target = 0, next = 0] = branch?.successors ?? [];
    const [taken, avoided] = branch?.instruction.name === 's_cbranch_execz' ? [target, next] : [next, target];
    // A block that lies out of line ends at its first branch.
    const isOutOfLine = avoided !== next || taken < next;
    const skipped: Instruction[] = [];
    for (let pc = avoided; pc !== taken; ) {
      const instruction = this.code.at(pc, waveSize)?.instruction;
      if (!instruction || (isOutOfLine && /^s_(c?branch|endpgm|setpc)/.test(instruction.name))) break;
      if (unitsOf(instruction).length > 0) skipped.push(instruction);
      pc += instruction.size;
    }
    return skipped;
  }

  /** Tells whether what the instruction leaves in a register may be read. A load that only warms a cache is not. */
  mayRead(destination: Destination): boolean {
    const paths = new Set(this.code.at(this.pc, this.context.waveSize)?.successors);
    for (const pc of paths) {
      const step = this.code.at(pc, this.context.waveSize);
      if (!step || step.leavesFunction || paths.size > INSTRUCTIONS_READ) return true;
      const { instruction, successors } = step;
      const conflict = conflictWith(destination, instruction, () => meaningOf(instruction, pc, this.context));
      if (conflict?.use === 'read') return true;
      if (!conflict) for (const next of successors) paths.add(next);
    }
    return false;
  }

  /** A function waits for everything as it begins and before it returns, so no path leads out of one. */
  private meets(issued: InFlight, isHazard: (instruction: Instruction, pc: number, now: InFlight) => boolean): boolean {
    const { waveSize, target } = this.context;
    const paths = (this.code.at(this.pc, waveSize)?.successors ?? []).map((pc) => ({ pc, inFlight: issued }));
    // A second path to an instruction matters only if the operation has come less far on it.
    const progress = new Map<number, number>();
    for (const { pc, inFlight } of paths) {
      const counts = Object.values(inFlight);
      const done = counts.reduce((sum, count) => sum + count, -INSTRUCTIONS_READ * counts.length);
      if ((progress.get(pc) ?? Infinity) <= done || progress.size >= INSTRUCTIONS_READ) continue;
      progress.set(pc, done);
      const step = this.code.at(pc, waveSize);
      if (!step) continue;
      if (isHazard(step.instruction, pc, inFlight)) return true;
      const after = step.leavesFunction ? undefined : afterInstruction(inFlight, step.instruction, target);
      if (after) paths.push(...step.successors.map((next) => ({ pc: next, inFlight: after })));
    }
    return false;
  }
}
