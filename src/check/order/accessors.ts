import { cached } from '../../common/collections.js';
import { parseCallers } from '../../runtime/protocol.js';
import type { HostStacks } from '../../source/stacks/host-stacks.js';
import type { Call } from '../host/blocks.js';

/** This is a call of HIP's, or a place where the host's own code accesses memory. */
export interface Accessor extends Call {
  readonly kind: 'call' | 'host' | 'host-atomic' | 'unseen';
}

/** Numbers the calls and places of a process, each with its stack, so that the instrument can refer to them. */
export class Accessors {
  private readonly all: Accessor[] = [];
  private readonly numbers = new Map<string, number>();

  constructor(private readonly stacks: HostStacks) {}

  /** `text` is that of an entry in the log. */
  numberOf(kind: Accessor['kind'], text: string): number {
    return cached(this.numbers, kind + text, () => {
      const { function: name, callers, python } = parseCallers(text);
      const stack = python?.length ? this.stacks.ofPython(python) : this.stacks.stackOf(callers);
      return this.all.push({ kind, function: name || undefined, stack }) - 1;
    });
  }

  at(number: number): Accessor {
    return this.all[number];
  }
}
