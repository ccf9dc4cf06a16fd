/** The latest dispatches of a run, which outlast their device. */
import type { Dispatch, DispatchEvent } from '../gpu/contract.js';
import type { CodeSymbols } from '../source/symbols/model.js';

export interface LoggedDispatch {
  readonly dispatch: Dispatch;
  /** It may have been unloaded since. */
  readonly code?: CodeSymbols;
  /** These count the starts and ends of all dispatches, and so tell their order. */
  readonly began: number;
  ended?: number;
  /** The device's count at the start, and once it has ended, what was added meanwhile. */
  instructions: number;
}

const KEPT = 200;

export class DispatchLog {
  private readonly entries = new Map<number, LoggedDispatch>();
  private moments = 0;

  /** The dispatches are in the order of their starts. */
  get all(): readonly LoggedDispatch[] {
    return [...this.entries.values()];
  }

  note({ dispatch, hasEnded, instructions }: DispatchEvent, code: CodeSymbols | undefined): void {
    const entry = this.entries.get(dispatch.id);
    if (!hasEnded) this.entries.set(dispatch.id, { dispatch, code, began: ++this.moments, instructions });
    else if (entry) Object.assign(entry, { ended: ++this.moments, instructions: instructions - entry.instructions });
    for (const [id, { ended }] of this.entries) {
      if (this.entries.size <= KEPT) break;
      if (ended !== undefined) this.entries.delete(id);
    }
  }
}
