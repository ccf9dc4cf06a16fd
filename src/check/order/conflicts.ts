/**
 * Decides which conflicts of copies, fills and the host's accesses are races, and makes diagnostics of those. A flag that
 * excuses one may be heard of later, so a diagnostic's status stays open until `settle`.
 */
import { cached } from '../../common/collections.js';
import { deviceStack } from '../../source/stacks/symbolize.js';
import type { Status } from '../contract.js';
import { describeConflict } from '../describe/conflicts.js';
import type { Describer } from '../describe/describer.js';
import { isWrittenAsFlag, mayBePolled, namesSystemScope, spins } from '../evidence/flags.js';
import type { Description } from '../findings/model.js';
import { type Conflict, HOST, type KernelAccess } from '../operation.js';
import type { Accessor, Accessors } from './accessors.js';
import type { HandOvers } from './hand-overs.js';

/** A copy of up to this size may be of flags. */
const FLAG_BYTES = 64;
/** When more conflicts than this are open at one pair of places, the oldest is settled. */
const MOST_OPEN = 256;

type Nature = 'data' | 'maybe-flag' | 'flag' | 'unseen';

/** These are the conflicts at one pair of places. */
interface Pair {
  readonly nature: Nature;
  open: Conflict[];
  count: number;
  isCertain: boolean;
  /** This is set once the pair has a diagnostic. */
  revise?: () => void;
}

/** Returns what tells the diagnostic's listeners that its status has changed. */
export type Report = (description: Description, status: () => Status) => () => void;

export class Conflicts {
  private readonly pairs = new Map<string, Pair>();
  private isFinal = false;

  constructor(
    private readonly accessors: Accessors,
    private readonly handOvers: HandOvers,
    private readonly describer: Describer,
    private readonly report: Report,
  ) {}

  add(conflicts: readonly Conflict[]): void {
    const races = conflicts.flatMap((conflict) => {
      const { range, other, bytes } = conflict;
      const place = 'actor' in other ? `${other.actor.stack} ${other.signals}` : `${other.call} ${other.isWrite}`;
      const key = `${range.call} ${range.isWrite} ${bytes <= FLAG_BYTES} ${place}`;
      const pair = cached(this.pairs, key, () => ({
        nature: this.natureOf(conflict),
        open: [],
        count: 0,
        isCertain: false,
      }));
      if (pair.nature === 'flag' || pair.nature === 'maybe-flag') this.noteContact(conflict, pair);
      return pair.nature === 'data' || pair.nature === 'maybe-flag' ? [{ conflict, pair }] : [];
    });
    for (const { conflict, pair } of races) {
      if (this.isExcused(conflict, pair)) continue;
      if (pair.open.push(conflict) > MOST_OPEN || this.isFinal) this.settlePair(pair, 1);
      pair.revise ??= this.report(this.describe(conflict), () => this.statusOf(pair));
    }
  }

  /** Call this when the instrument has reported on all the work that there is. */
  settle(): void {
    for (const pair of this.pairs.values()) {
      if (pair.open.length === 0) continue;
      this.settlePair(pair, pair.open.length);
      pair.revise?.();
    }
  }

  /** The process has gone, though its device may still have something to say. */
  finish(): void {
    this.settle();
    this.isFinal = true;
  }

  private settlePair(pair: Pair, count: number): void {
    for (const conflict of pair.open.splice(0, count)) {
      if (this.isExcused(conflict, pair)) continue;
      pair.count++;
      pair.isCertain ||= pair.nature === 'data' && !this.mayBeSignalled(conflict);
    }
  }

  private statusOf({ open, count, isCertain, nature }: Pair): Status {
    if (count === 0) return { severity: open.length > 0 ? 'open' : 'none', count };
    if (isCertain) return { severity: 'error', count };
    return { severity: 'warning', doubt: nature === 'data' ? undefined : 'maybe-flag', count };
  }

  private isExcused({ range, other }: Conflict, pair: Pair): boolean {
    const { handOvers } = this;
    return (
      handOvers.mayOrder(range, other.operation, pair) ||
      ('call' in other && handOvers.mayOrder(other, range.operation, pair))
    );
  }

  private mayBeSignalled({ range: { operation }, other }: Conflict): boolean {
    const { handOvers } = this;
    if ('actor' in other && other.mayUseFlags) return true;
    return operation.chain === HOST && handOvers.isInGraphWithHost(other.operation, operation);
  }

  private noteContact({ range, other }: Conflict, pair: Pair): void {
    const isRead = 'actor' in other ? other.access.operation === 'read' : !other.isWrite;
    const isAtomic = 'actor' in other && other.access.operation === 'atomic';
    if (range.isWrite && (isRead || isAtomic)) this.handOvers.contact(range, other.operation, true, pair);
    if (!isRead) this.handOvers.contact(range, other.operation, false, pair);
  }

  private natureOf({ range, other, bytes }: Conflict): Nature {
    const own = this.accessors.at(range.call);
    if ('actor' in other) return this.natureWithKernel(own, range.isWrite, bytes, other);
    const rival = this.accessors.at(other.call);
    const signals = [own, rival].some((each) => each.function?.startsWith('hipStreamWriteValue'));
    if (own.kind === 'unseen') return signals ? 'flag' : 'unseen';
    // The host may poll a word that a copy at the end of a stream's work writes.
    const isPolled = own.kind !== 'call' && !range.isWrite && spins(own.stack.frames());
    return signals || isPolled ? 'flag' : 'data';
  }

  private natureWithKernel(own: Accessor, isWrite: boolean, bytes: number, kernel: KernelAccess): Nature {
    const stack = deviceStack(this.describer.symbols, kernel.actor.stack);
    const isUpdate = kernel.access.operation === 'atomic';
    const isFlag = isUpdate ? kernel.signals : kernel.isCoherent || isWrittenAsFlag(stack) === true;
    if (own.kind === 'unseen') return isFlag || isUpdate || kernel.followsFence ? 'flag' : 'unseen';
    if (own.kind === 'host-atomic' || own.function?.startsWith('hipStreamWriteValue'))
      return isFlag || isUpdate || kernel.followsFence ? 'flag' : 'maybe-flag';
    if (bytes > FLAG_BYTES) return 'data';
    const frames = own.stack.frames();
    if (own.kind === 'call') {
      if (isFlag && (!isUpdate || isWrite || mayBePolled(frames))) return 'flag';
      return !isWrite && (isUpdate || kernel.followsFence) && mayBePolled(frames) ? 'maybe-flag' : 'data';
    }
    const isMeant = isWrittenAsFlag(frames);
    const canSignal = isFlag || isUpdate || kernel.followsFence;
    if (isMeant || spins(frames)) return canSignal ? 'flag' : 'maybe-flag';
    if (isFlag && isWrite && kernel.access.operation !== 'write') return 'flag';
    const isDoubtful = isFlag || (canSignal && (isMeant === undefined || namesSystemScope(stack)));
    return isDoubtful ? 'maybe-flag' : 'data';
  }

  private describe(conflict: Conflict): Description {
    const { accessors } = this;
    const { range, other } = conflict;
    const call = 'call' in other ? other.call : this.handOvers.callOf(other.operation);
    return describeConflict(
      this.describer,
      conflict,
      accessors.at(range.call),
      call === undefined ? undefined : accessors.at(call),
    );
  }
}
