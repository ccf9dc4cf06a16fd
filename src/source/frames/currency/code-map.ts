/** Ties the machine code of one function, or of one inlined copy of it, to the statements of its source. */
import { cached, lazy } from '../../../common/collections.js';
import { Tag } from '../../../dwarf/constants.js';
import type { Die } from '../../../dwarf/die.js';
import type { Instruction } from '../../../isa/instruction.js';
import type { CodeAnalysis } from '../../machine-code/code-analysis.js';
import {
  type Block,
  type FlowGraph,
  forwardPredecessors,
  indexIn,
  type Loop,
  type Placed,
} from '../../machine-code/flow-graph.js';
import { type Root, rootOf } from '../../machine-code/register-flow.js';
import { registersOf, VECTOR, writtenBy } from '../../machine-code/tracker.js';
import { type CodeImage, declarationPosition } from '../../symbols/image.js';
import type { SourceFile } from '../../symbols/model.js';
import { type CodePosition, positionIn, standInPosition } from '../../symbols/stand-ins.js';
import { type Branch, Outline, type SourceLoop, type Statement } from './outline.js';
import { tokenAt, tokensOf } from './tokens.js';

const MEMORY_OR_WAIT = /^(global|flat|buffer|scratch|ds|s_load|s_wait|s_nop|s_delay|s_clause)/;

const RELOADS = /^(s_load|v_readlane|scratch_load|buffer_load)/;
const UNPACKS = /^(v_and_b32|v_dual_and_b32|v_bfe_u32)/;

const maps = new WeakMap<CodeAnalysis, Map<Die, CodeMap>>();

export function codeMapOf(analysis: CodeAnalysis, owner: Die): CodeMap | undefined {
  const symbol = analysis.image.functionAt(owner.ranges[0].start);
  if (!symbol) return undefined;
  return cached(
    cached(maps, analysis, () => new Map()),
    owner,
    () => {
      let caller = owner.tag === Tag.inlinedSubroutine ? owner.parent : undefined;
      while (caller?.tag === Tag.lexicalBlock) caller = caller.parent;
      return new CodeMap(analysis.image, analysis.flowOf(symbol), owner, caller && codeMapOf(analysis, caller));
    },
  );
}

export class CodeMap {
  private readonly bodies = new Map<SourceLoop, Set<Block>>();
  private readonly positions = new Map<number, CodePosition | undefined>();
  private readonly contents = new Map<Block, Statement[]>();
  private readonly sourceLoops = new Map<Loop, SourceLoop | undefined>();
  private readonly copies = new Map<Block, Map<SourceLoop, boolean>>();
  private readonly file?: SourceFile;

  constructor(
    readonly image: CodeImage,
    readonly flow: FlowGraph,
    private readonly owner: Die,
    private readonly caller?: CodeMap,
  ) {
    this.file = declarationPosition(owner)?.file;
  }

  /** Undefined if the source cannot be read, or if a macro writes the function. */
  readonly outline = lazy((): Outline | undefined => {
    const declared = declarationPosition(this.owner);
    const source = declared && tokensOf(declared.file);
    if (!declared || !source) return undefined;
    const first = tokenAt(source, declared.line, 0);
    const last = this.ownBlocks()
      .flatMap(({ code }) => code.flatMap(({ address }) => this.positionAt(address) ?? []))
      .reduce((latest, { line, column }) => Math.max(latest, tokenAt(source, line, column)), first);
    // Default arguments and a constructor's initializers may have braces too, but the body's hold the last of the code.
    for (let index = first; index < source.all.length; index++) {
      const { text, partner, line } = source.all[index];
      if (text === ';' && line > declared.line) break;
      if (text !== '{' || partner < last) continue;
      const outline = partner > index ? new Outline(source, index) : undefined;
      return outline?.isComplete ? outline : undefined;
    }
    return undefined;
  });

  readonly ownBlocks = lazy((): Block[] => {
    return [...new Set(this.owner.ranges.flatMap((range) => this.flow.blocksIn(range)))];
  });

  /** Whether a register may hold something when the function starts. A kernel gets only the work-item's ids in vector ones. */
  mayBeInput(register: number): boolean {
    return register < VECTOR + 3 || !this.image.kernelNamed(this.image.functionAt(this.flow.range.start)?.name ?? '');
  }

  /** Whether an instruction is from a line of the function that this one is inlined into. */
  isCallers(address: number): boolean {
    return !this.owner.covers(address) && this.image.linesAround(address)?.exactlyAt(address) !== undefined;
  }

  private positionAt(address: number): CodePosition | undefined {
    return cached(this.positions, address, () => {
      const position = this.owner.covers(address) ? positionIn(this.image, this.owner, address) : undefined;
      return position?.file.path === this.file?.path ? position : undefined;
    });
  }

  private statementOf(position: CodePosition | undefined): Statement | undefined {
    const outline = this.outline();
    return position && outline?.statementOf(tokenAt(outline.source, position.line, position.column));
  }

  /** Undefined for code of no line, and for that of the caller. */
  statementAt(address: number): Statement | undefined {
    return this.inRound(this.statementOf(this.positionAt(address)), address);
  }

  /**
   * The statement that made a value. An instruction with two halves has only the line of the first, and one that fetches
   * an argument, a work-item's id or a spilled register has the line of whatever came before it.
   */
  makerOf({ maker, register, block }: Root): Statement | undefined {
    if (!maker) return undefined;
    const { name, operands, partner } = maker.instruction;
    const isInput = (each: number): boolean => !rootOf(block, indexIn(block, maker.address), each).maker;
    const sources = [operands.src0, operands.src1].flatMap(registersOf);
    const fetches = RELOADS.test(name) || (UNPACKS.test(name) && block.order === 0 && sources.every(isInput));
    return fetches || registersOf(partner?.operands.dst).includes(register)
      ? undefined
      : this.statementAt(maker.address);
  }

  /** The statement that the user is told the frame is at. */
  shownAt(address: number): Statement | undefined {
    const statement =
      this.statementAt(address) ?? this.inRound(this.statementOf(standInPosition(this.image, address)), address);
    const loop = statement?.headerOf;
    return loop?.guard && statement?.loops.includes(loop) && this.isEarlyInRound(address, loop) ? loop.top : statement;
  }

  /**
   * A loop's line stands for both ends of a round. Where its code comes before most of the body's, the lane is shown as
   * it was at the test that let the round begin.
   */
  private isEarlyInRound(address: number, loop: SourceLoop): boolean {
    const block = this.flow.blockAt(address);
    const round = block && this.machineLoop(block, loop);
    if (!block || round?.header !== block) return false;
    const work = block.code.filter(({ instruction }) => !MEMORY_OR_WAIT.test(instruction.name));
    const ends = new Map(work.map((each) => [this.statementAt(each.address), each.address]));
    const body = [...ends]
      .filter(([statement]) => statement && statement.headerOf !== loop && !this.outline()?.declares(statement))
      .map(([, end]) => end);
    return (
      !block.predecessors.includes(block) || 2 * body.filter((end) => end > address).length >= Math.max(body.length, 1)
    );
  }

  /** The same tokens stand for a loop's guard and for its latch, and only the code tells which this is. */
  private inRound(statement: Statement | undefined, address: number): Statement | undefined {
    const loop = statement?.headerOf;
    const block = this.flow.blockAt(address);
    if (!loop || statement !== loop.guard || !block) return statement;
    if (this.afterBody(loop).has(block)) return loop.latch;
    return this.machineLoop(block, loop) ? loop.top : statement;
  }

  private afterBody(loop: SourceLoop): Set<Block> {
    return cached(this.bodies, loop, () => {
      const isInBody = ({ address }: Placed): boolean =>
        this.statementOf(this.positionAt(address))?.loops.includes(loop) ?? false;
      const own = this.ownBlocks().filter(({ code }) => code.some(isInBody));
      const inLoop = own.filter((block) => this.machineLoop(block, loop));
      const blocks = new Set(inLoop.length > 0 ? inLoop : own);
      for (const block of blocks) for (const next of block.successors) if (next.order > block.order) blocks.add(next);
      return blocks;
    });
  }

  statementsIn(block: Block): readonly Statement[] {
    return cached(this.contents, block, () => [
      ...new Set(block.code.flatMap(({ address }) => this.statementAt(address) ?? [])),
    ]);
  }

  private readonly withCode = lazy(() => new Set(this.ownBlocks().flatMap((block) => this.statementsIn(block))));

  hasCode(statement: Statement): boolean {
    return this.withCode().has(statement);
  }

  /** The loop in the machine code, around a block, that goes round for a loop of the source. */
  machineLoop(block: Block, wanted: SourceLoop): Loop | undefined {
    let { loop } = block;
    while (loop && this.sourceLoopOf(loop) !== wanted) loop = loop.parent;
    return loop;
  }

  private readonly loopsWithCode = lazy(
    () => new Set(this.ownBlocks().map(({ loop }) => loop && this.sourceLoopOf(loop))),
  );

  /** Whether code of a statement in this block has been moved out of its loop. */
  private isOutOfLoop({ loops }: Statement, block: Block): boolean {
    return loops.some((loop) => this.loopsWithCode().has(loop) && !this.machineLoop(block, loop));
  }

  /** The copy that starts a round may have the line of the variable's first assignment, before the loop. */
  isBeforeLoop(statement: Statement, block: Block): boolean {
    const loop = block.loop && this.sourceLoopOf(block.loop);
    return !!loop?.guard && statement.order < loop.guard.order && statement.headerOf !== loop;
  }

  private sourceLoopOf(loop: Loop): SourceLoop | undefined {
    return cached(this.sourceLoops, loop, () => {
      const candidates = new Set<SourceLoop>();
      for (const { code } of [...loop.blocks].filter((block) => block.loop === loop)) {
        for (const { address } of code) {
          const statement = this.statementOf(this.positionAt(address));
          if (this.isCallers(address)) return undefined;
          const own = statement?.headerOf ?? statement?.loops.at(-1);
          if (own) candidates.add(own);
        }
      }
      const taken = loop.parent && this.sourceLoopOf(loop.parent);
      return [...candidates]
        .filter((each) => each !== taken)
        .sort((a, b) => (a.top?.loops.length ?? 0) - (b.top?.loops.length ?? 0))[0];
    });
  }

  /** The condition that a block ends by branching on. */
  private exitCondition(block: Block): Statement | undefined {
    if (block.successors.length < 2) return undefined;
    const statements = block.code.map(({ address }) => this.statementAt(address));
    const goesRound = block.successors.some(({ order }) => order <= block.order);
    const latch = goesRound ? statements.findLast((each) => each && each === each.headerOf?.latch) : undefined;
    return latch ?? statements.findLast((each) => each?.isCondition);
  }

  /** The `if` around a statement whose arms a block computes for all lanes, to select one result afterwards. */
  flattenedBranch(block: Block, { branches }: Statement): Branch | undefined {
    const own = this.statementsIn(block);
    return branches.find(({ condition }) => own.includes(condition) && condition !== this.exitCondition(block));
  }

  /** For each block, the statement that it starts at, unless all of its code has no line or was moved there. */
  private readonly entries = lazy((): Map<Block, Statement | undefined> => {
    const entries = new Map<Block, Statement | undefined>();
    const progress = new Map<Block, Set<Statement>>();
    for (const block of this.flow.ordered) {
      const passed = new Set(forwardPredecessors(block).flatMap((each) => [...(progress.get(each) ?? [])]));
      const isBehind = (statement: Statement): boolean =>
        [...passed].some((each) => this.outline()?.leadsTo(statement, each));
      const own = this.statementsIn(block).filter(
        (statement) =>
          !isBehind(statement) && !this.isOutOfLoop(statement, block) && !this.isBeforeLoop(statement, block),
      );
      const [entry] = own.toSorted((a, b) => a.order - b.order);
      const condition = this.exitCondition(block);
      entries.set(block, entry);
      progress.set(block, entry ? new Set([condition && own.includes(condition) ? condition : entry]) : passed);
    }
    return entries;
  });

  entryOf(block: Block): Statement | undefined {
    const loop = block.loop?.header === block ? this.sourceLoopOf(block.loop) : undefined;
    let [next, entry] = [block, this.entries().get(block)];
    while (!entry && next.successors.length === 1 && next.successors[0].order > next.order) {
      [next] = next.successors;
      entry = this.entries().get(next);
    }
    return entry ?? loop?.top;
  }

  /** Whether a block may hold the code of several rounds of a loop, mixed together. */
  mixesRounds(block: Block, loop: SourceLoop): boolean {
    const known = cached(this.copies, block, () => new Map<SourceLoop, boolean>());
    return cached(known, loop, () => !this.machineLoop(block, loop) || this.repeatsBody(block, loop));
  }

  isInMixedRoundsOfCaller(block: Block, address: number): boolean {
    const { caller } = this;
    if (!caller) return false;
    const loops = caller.statementAt(address)?.loops ?? [];
    return loops.some((loop) => caller.mixesRounds(block, loop)) || caller.isInMixedRoundsOfCaller(block, address);
  }

  /** An unrolled loop has the same instruction at the same line and column once for each round. */
  private repeatsBody(block: Block, loop: SourceLoop): boolean {
    const byStatement = new Map<Statement, Map<string, Instruction[]>>();
    for (const { address, instruction } of block.code) {
      const statement = this.statementAt(address);
      if (!statement?.loops.includes(loop) || statement.headerOf || MEMORY_OR_WAIT.test(instruction.name)) continue;
      const row = this.image.linesAround(address)?.rowAt(address);
      const own = cached(byStatement, statement, () => new Map<string, Instruction[]>());
      cached(own, `${row?.line} ${row?.column} ${instruction.name}`, () => []).push(instruction);
    }
    const statements = [...byStatement.values()].map((each) => [...each.values()]);
    const all = statements.flat();
    const repeated = all.filter(({ length }) => length > 1);
    return 2 * repeated.length > all.length || statements.some((each) => each.every(isChain));
  }
}

/** Whether one of these instructions works on the result of another, as the parts of one wide operation do not. */
function isChain(instructions: readonly Instruction[]): boolean {
  return instructions.some(({ operands: { src0, src1, src2, dst }, name }, index) => {
    const sources = [src0, src1, src2, name.includes('mac') ? dst : undefined].flatMap(registersOf);
    return instructions.slice(0, index).some((earlier) => writtenBy(earlier).some((each) => sources.includes(each)));
  });
}
