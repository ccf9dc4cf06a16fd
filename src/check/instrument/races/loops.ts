/** Infers the purpose of a load or an atomic from the code around it. */
import { cached } from '../../../common/collections.js';
import type { AddressRange } from '../../../common/ranges.js';
import type { WaveSize } from '../../../isa/targets.js';
import type { CodeReader } from '../code-reader.js';
import type { Site } from '../sites.js';

/** This many instructions cover a loop that only waits, even at -O0. */
const INSTRUCTIONS_READ = 400;

interface CodeShape {
  /** This is the smallest loop around the instruction. */
  readonly loop?: AddressRange;
  /** An atomic may follow before the next barrier. */
  readonly mayUpdate: boolean;
}

export class LoopAnalysis {
  private readonly shapes = new Map<number, CodeShape>();
  /** These instructions have been seen to store to shared or global memory, to be barriers, or to call such code. */
  private readonly busy = new Set<number>();
  private readonly busySites = new Set<Site>();

  constructor(private readonly code: CodeReader) {}

  noteBusy(site: Site): void {
    if (this.busySites.has(site)) return;
    this.busySites.add(site);
    for (const [level, pc] of site.stack.entries()) this.busy.add(level === 0 ? pc : pc - 4);
  }

  isInLoop(site: Site, waveSize: WaveSize): boolean {
    return this.loopOf(site, waveSize) !== undefined;
  }

  /** Tells whether the site's innermost loop does nothing but read. */
  onlyWaits(site: Site, waveSize: WaveSize): boolean {
    const loop = this.loopOf(site, waveSize);
    if (!loop) return false;
    for (let pc = loop.start; pc < loop.end; pc += 4) if (this.busy.has(pc)) return false;
    return true;
  }

  mayUpdate({ stack }: Site, waveSize: WaveSize): boolean {
    return this.shapeAt(stack[0], waveSize).mayUpdate;
  }

  forget(): void {
    this.shapes.clear();
    this.busy.clear();
    this.busySites.clear();
  }

  private loopOf({ stack }: Site, waveSize: WaveSize): AddressRange | undefined {
    for (const pc of stack) {
      const { loop } = this.shapeAt(pc, waveSize);
      if (loop) return loop;
    }
    return undefined;
  }

  /** A breadth-first search finds the shortest way back, and the addresses on it span the loop. */
  private shapeAt(start: number, waveSize: WaveSize): CodeShape {
    return cached(this.shapes, start, () => {
      const spans = new Map([[start, { start, end: start + 4 }]]);
      let loop: AddressRange | undefined;
      let mayUpdate = false;
      for (const [pc, span] of spans) {
        const step = this.code.at(pc, waveSize);
        if (!step || step.instruction.name.startsWith('s_barrier')) continue;
        const isCut = spans.size >= INSTRUCTIONS_READ;
        mayUpdate ||= isCut || step.leavesFunction || /atomic|^ds_(cmpst|m[ai][xn]|.*_rtn)/.test(step.instruction.name);
        for (const next of step.successors) {
          if (next === start) loop ??= span;
          else if (!isCut && !spans.has(next))
            spans.set(next, { start: Math.min(span.start, next), end: Math.max(span.end, next + 4) });
        }
      }
      return { loop, mayUpdate };
    });
  }
}
