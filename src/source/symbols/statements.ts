/**
 * Where a lane really begins to do something of a source line.
 *
 * The line table alone does not tell. Between the arms of a branch the compiler puts blocks that only switch lanes on and
 * off. Every lane runs them, whichever arm it takes, and they carry the line of the branch or of whatever code lies
 * before them. A stop there would show a lane at a line that it never runs. Addresses are the file's own.
 */
import { cached, lastAtOrBefore } from '../../common/collections.js';
import type { Instruction } from '../../isa/instruction.js';
import { analysisOf } from '../machine-code/code-analysis.js';
import { branchTarget, maskEffect } from '../machine-code/lane-masks.js';
import type { CodeImage, NamedRange } from './image.js';
import type { LineIndex } from './line-index.js';

type Listing = ReadonlyMap<number, Instruction>;

/** What only moves masks, spilled values and control about. */
const BOOKKEEPING =
  /^(s_(waitcnt|wait_|nop|delay_alu|clause|c?branch|(mov|and|or|xor|andn2|orn2|and_not1|or_not1)_b)|v_((read|write)lane|mov_b|accvgpr)|(buffer|scratch)_load)/;

const LEAVES = /^s_(branch|endpgm|setpc)/;

/** The code of one line from a row of the line table on, up to its first work or as far as it runs straight on. */
interface Piece {
  readonly line: string;
  start: number;
  works: boolean;
  /** Its block switches lanes on, so lanes come to it from several arms. */
  inJoin: boolean;
}

export class Statements {
  /** Rising. */
  readonly starts: readonly number[];
  private readonly successors = new Map<number, number[]>();

  constructor(
    private readonly entry: number,
    listing: Listing,
    lines: LineIndex | undefined,
  ) {
    for (const [address, instruction] of listing) {
      const onward = LEAVES.test(instruction.name) ? [] : [address + instruction.size];
      this.successors.set(address, onward.concat(branchTarget(instruction, address) ?? []));
    }
    const byLine = new Map<string, Piece[]>();
    for (const piece of lines ? piecesOf(listing, lines) : []) cached(byLine, piece.line, () => []).push(piece);
    this.starts = [...byLine.values()]
      .flatMap((pieces) => {
        const working = pieces.filter((piece) => piece.works);
        // A line such as `break;` has nothing but a branch.
        return working.length > 0 ? working : pieces.filter((piece) => !piece.inJoin || pieces.length === 1);
      })
      .map((piece) => piece.start)
      .sort((a, b) => a - b);
  }

  /** Those of `addresses` that some path from the function's entry reaches before any other of them. */
  firstReached(addresses: readonly number[]): number[] {
    const wanted = new Set(addresses);
    const reached = new Set([this.entry]);
    for (const address of reached) {
      for (const next of wanted.has(address) ? [] : (this.successors.get(address) ?? [])) reached.add(next);
    }
    const first = addresses.filter((address) => reached.has(address));
    // A long jump hides its target.
    return first.length > 0 ? first : addresses.slice(0, 1);
  }

  /** The last statement on the shortest way to an address. That way skips arms, so this is the one that branched. */
  leadingTo(address: number): number | undefined {
    const starts = new Set(this.starts);
    const lastStatement = new Map<number, number | undefined>([[this.entry, undefined]]);
    for (const [at, before] of lastStatement) {
      const last = starts.has(at) ? at : before;
      if (at === address) return last;
      for (const next of this.successors.get(at) ?? []) if (!lastStatement.has(next)) lastStatement.set(next, last);
    }
    return undefined;
  }
}

function piecesOf(listing: Listing, lines: LineIndex): Piece[] {
  const targets = new Set([...listing].map(([address, instruction]) => branchTarget(instruction, address)));
  const pieces: Piece[] = [];
  let open: Piece | undefined;
  let [inSpill, inJoin, isSwitching] = [false, false, false];
  for (const [address, instruction] of listing) {
    if (targets.has(address)) [open, inJoin] = [undefined, false];
    const row = lines.rowAt(address);
    const line = row?.line ? `${row.file}:${row.line}` : undefined;
    if (line && row?.address === address && line !== open?.line) {
      open = lines.at(address)?.isStatement ? { start: address, line, works: false, inJoin } : undefined;
      if (open) pieces.push(open);
    }
    const own = open?.line === line ? open : undefined;
    // The lanes of a statement are on only once the mask has been restored.
    if (own && isSwitching) own.start = address;

    const effect = maskEffect(instruction);
    const isSpill: boolean = inSpill || effect === 'spills';
    inSpill = isSpill && effect !== 'narrows';
    if (isSpill) continue;
    const switchesOn = effect === 'restores' || effect === 'inverts';
    const goesOnSwitching: boolean = effect === 'narrows' || instruction.name === 's_cbranch_execz';
    isSwitching = switchesOn || (isSwitching && (goesOnSwitching || !own));
    inJoin ||= switchesOn;
    if (own) {
      own.inJoin = inJoin;
      own.works = instruction.name.startsWith('v_cmpx') || (effect === 'none' && !BOOKKEEPING.test(instruction.name));
    }
    if (open?.works || LEAVES.test(instruction.name)) open = undefined;
  }
  return pieces;
}

const studied = new WeakMap<NamedRange, Statements>();

/** Of the function that holds an address. */
export function statementsAround(image: CodeImage, address: number): Statements | undefined {
  const owner = image.functionAt(address);
  if (owner && !studied.has(owner)) {
    // The size of a wave changes only how wide some operands are.
    const listing = analysisOf(image, 64).listingOf(owner);
    studied.set(owner, new Statements(owner.start, listing, image.linesAround(owner.start)));
  }
  return owner && studied.get(owner);
}

/** Whether an address is that of the first statement in its run of one line, or the start of that run. */
export function startsLine(image: CodeImage, address: number): boolean {
  const span = image.lineAt(address);
  return span !== undefined && (span.start === address || nextStatement(image, span.start) === address);
}

/** The first address from `address` on, in its function, at which a statement starts. */
export function nextStatement(image: CodeImage, address: number): number | undefined {
  const starts = statementsAround(image, address)?.starts;
  return starts ? starts[lastAtOrBefore(starts, address - 1, (start) => start) + 1] : address;
}
