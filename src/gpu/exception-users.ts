/** Finds the kernels that may read their exception flags or enable a trap. Only their waves have to keep the flags. */
import { cached } from '../common/collections.js';
import { contains } from '../common/ranges.js';
import { decode } from '../isa/decode.js';
import { ENABLE_BITS } from '../isa/exceptions.js';
import { usesExceptions } from '../isa/semantics/hardware-registers.js';
import { meaningOf } from '../isa/semantics/table.js';
import type { Target } from '../isa/targets.js';
import { findBlocks, lastAction } from '../jit/region.js';
import type { Arena } from './arena.js';
import type { Launch } from './launch.js';
import type { LoadedCode } from './messages.js';

/** On every target, the words of the format that `s_getreg` and `s_setreg` have lie in this range. */
const SOPK = { start: 0xb000_0000, end: 0xbe80_0000 };

/** Those instructions name their register in the low six bits, and these are the ones that matter on some target. */
const REGISTERS: readonly number[] = [1, 3, 18, 19];

export class ExceptionUsers {
  /** The keys are the serial numbers of loaded code, and with a kernel's address in `kernels`. */
  private readonly sites = new Map<number, ReadonlySet<number>>();
  private readonly kernels = new Map<string, boolean>();

  constructor(
    private readonly arena: Arena,
    private readonly target: Target,
  ) {}

  includes({ descriptor, dispatch, waveSize }: Launch, loaded: readonly LoadedCode[]): boolean {
    if (descriptor.mode & ENABLE_BITS) return true;
    const entry = dispatch.entryAddress;
    const code = loaded.find((range) => contains(range, entry));
    if (!code) return false;
    const sites = cached(this.sites, code.serial, () => this.sitesIn(code));
    if (sites.size === 0) return false;
    return cached(this.kernels, `${code.serial} ${entry}`, () => {
      const context = { target: this.target, waveSize, mode: 0, indexMode: 0 };
      const steps = findBlocks({
        entry,
        context,
        stepping: false,
        preemptive: false,
        limit: Infinity,
        codeAt: (pc) => (contains(code, pc) ? this.arena.codeView(pc, code.end) : undefined),
        phasesOf: (instruction, pc) =>
          meaningOf(instruction, pc, context).filter(({ action }) => action?.kind !== 'modeChanged'),
        isTaken: () => false,
      }).flat();
      // A call may lead to any function of the code object.
      return steps.some((step) => sites.has(step.pc) || ['call', 'jump'].includes(lastAction(step)?.kind ?? ''));
    });
  }

  /** It looks at every word, so a constant can pass for such an instruction, which only costs time. */
  private sitesIn({ start, end }: LoadedCode): Set<number> {
    const sites = new Set<number>();
    const view = this.arena.codeView(start, end);
    for (let offset = 0; offset + 4 <= view.byteLength; offset += 4) {
      const word = view.getUint32(offset, true);
      if (!contains(SOPK, word) || !REGISTERS.includes(word & 63)) continue;
      const instruction = decode(this.target, 64, view, offset);
      if (instruction && usesExceptions(instruction, this.target)) sites.add(start + offset);
    }
    return sites;
  }
}
