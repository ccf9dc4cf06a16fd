/**
 * The ways that one lane can take through a function. Unlike the wave, a lane may skip an arm that has no branch over
 * it, so a change of the exec mask ends a block as a branch does. Addresses are the file's own.
 */
import { lastAtOrBefore } from '../../common/collections.js';
import type { AddressRange } from '../../common/ranges.js';
import type { Instruction } from '../../isa/instruction.js';
import { branchTarget, type MaskEffect, maskEffect } from './lane-masks.js';

export interface Placed {
  readonly address: number;
  readonly instruction: Instruction;
}

export interface Block {
  readonly start: number;
  readonly code: Placed[];
  readonly successors: Block[];
  readonly predecessors: Block[];
  /** Its place in reverse postorder, so that only an edge that closes a loop leads to a lower one. */
  order: number;
  dominator?: Block;
  /** The innermost loop that holds it. */
  loop?: Loop;
}

export interface Loop {
  readonly header: Block;
  /** With those of inner loops. */
  readonly blocks: ReadonlySet<Block>;
  readonly parent?: Loop;
}

const NEVER_FALLS_THROUGH = /^s_(branch|endpgm|setpc)/;
const BRANCHES = /^s_(c?branch|endpgm|setpc)/;
const BRANCHES_ON_MASK = /^s_cbranch_exec/;

/** The saving of whole registers switches all lanes on and back, which leads no lane anywhere. */
export function effectsOf(code: readonly Placed[]): MaskEffect[] {
  let inSpill = false;
  return code.map(({ instruction }) => {
    const effect = maskEffect(instruction);
    const isSpill = inSpill || effect === 'spills';
    inSpill = isSpill && effect !== 'narrows';
    return isSpill ? 'none' : effect;
  });
}

function switchesOn(effect: MaskEffect): boolean {
  return effect === 'restores' || effect === 'inverts';
}

function switchesOff(effect: MaskEffect, { name }: Instruction): boolean {
  return effect === 'narrows' || (effect === 'inverts' && !name.startsWith('s_or_'));
}

/** Where the lanes that the instruction at `from` switches off come on again, if no branch takes them there. */
function endOfArm(code: readonly Placed[], effects: readonly MaskEffect[], from: number): number | undefined {
  let [depth, hasWorked] = [0, false];
  for (let index = from + 1; index < code.length; index++) {
    const { address, instruction } = code[index];
    if (NEVER_FALLS_THROUGH.test(instruction.name) || (!hasWorked && BRANCHES_ON_MASK.test(instruction.name))) break;
    if (switchesOn(effects[index]) && depth-- === 0) return address;
    if (switchesOff(effects[index], instruction) && instruction.name.includes('saveexec')) depth++;
    hasWorked ||= !instruction.name.startsWith('s_');
  }
  return undefined;
}

/** A jump that is too long for a branch adds a constant to the pc. */
function longJumpTarget(code: readonly Placed[], index: number): number | undefined {
  if (code[index].instruction.name !== 's_setpc_b64') return undefined;
  const recent = code.slice(Math.max(index - 8, 0), index);
  const start = recent.findLast(({ instruction }) => instruction.name === 's_getpc_b64');
  const offset = recent.findLast(({ instruction }) => /^s_add(_co)?_u32/.test(instruction.name))?.instruction.operands;
  return start && offset?.src1?.kind === 'literal' ? start.address + 4 + (offset.src1.bits | 0) : undefined;
}

function isPadding(code: readonly Placed[], index: number, labels: ReadonlySet<number | undefined>): boolean {
  let end = index;
  while (code[end]?.instruction.name === 's_nop') end++;
  return end > index && labels.has(code[end]?.address);
}

function blocksOf(code: readonly Placed[]): Block[] {
  const effects = effectsOf(code);
  const targets = code.map(({ address, instruction }, index) =>
    switchesOff(effects[index], instruction)
      ? endOfArm(code, effects, index)
      : (branchTarget(instruction, address) ?? longJumpTarget(code, index)),
  );
  const labels = new Set(targets);
  const byStart = new Map<number, Block>();
  const exits = new Map<Block, (number | undefined)[]>();
  let open: Block | undefined;
  for (const [index, placed] of code.entries()) {
    const { address, instruction } = placed;
    if (!open || labels.has(address)) open = { start: address, code: [], successors: [], predecessors: [], order: -1 };
    byStart.set(open.start, open);
    // The padding that aligns a loop is no part of the block before it: the debug info counts it to the loop.
    if (open.code.length === 0 || !isPadding(code, index, labels)) open.code.push(placed);
    exits.set(open, [
      NEVER_FALLS_THROUGH.test(instruction.name) ? undefined : code[index + 1]?.address,
      targets[index],
    ]);
    if (targets[index] !== undefined || BRANCHES.test(instruction.name)) open = undefined;
  }
  for (const [block, addresses] of exits) {
    for (const next of new Set(addresses.flatMap((address) => byStart.get(address ?? -1) ?? []))) {
      block.successors.push(next);
      next.predecessors.push(block);
    }
  }
  return [...byStart.values()];
}

function reversePostorder(entry: Block): Block[] {
  const finished: Block[] = [];
  const seen = new Set([entry]);
  const path = [entry];
  for (let block = path.at(-1); block; block = path.at(-1)) {
    const next = block.successors.findLast((each) => !seen.has(each));
    if (next) {
      seen.add(next);
      path.push(next);
    } else {
      finished.push(block);
      path.pop();
    }
  }
  return finished.reverse();
}

function commonDominator(first: Block, second: Block): Block {
  let [a, b] = [first, second];
  while (a !== b) {
    if (a.order < b.order) [a, b] = [b, a];
    a = a.dominator ?? b;
  }
  return a;
}

/** The predecessors that do not close a loop. */
export function forwardPredecessors(block: Block): Block[] {
  return block.predecessors.filter(({ order }) => order >= 0 && order < block.order);
}

/**
 * The blocks that a lane can have come from, if it goes from `block` to `next`. A lane that passes by an `else` has run
 * the other arm, so it has not come straight from the `if`.
 */
export function predecessorsOnWayTo(block: Block, next: Block | undefined): Block[] {
  const { code, successors, predecessors, dominator } = block;
  const startsElse = code.some(({ instruction }) => maskEffect(instruction) === 'inverts');
  const skipsElse = startsElse && successors.length === 2 && next === successors[1] && predecessors.length > 1;
  return skipsElse ? predecessors.filter((each) => each !== dominator) : predecessors;
}

export class FlowGraph {
  /** By rising address. */
  readonly blocks: readonly Block[];
  /** Those that can be reached, in reverse postorder. */
  readonly ordered: readonly Block[];

  constructor(listing: ReadonlyMap<number, Instruction>) {
    this.blocks = blocksOf(Array.from(listing, ([address, instruction]) => ({ address, instruction })));
    this.ordered = this.blocks.length > 0 ? reversePostorder(this.blocks[0]) : [];
    for (const [order, block] of this.ordered.entries()) block.order = order;
    // Compilers for GPUs leave no loop with two entries, so one pass finds dominators, and outer loops come first.
    for (const header of this.ordered) {
      const before = forwardPredecessors(header);
      if (before.length > 0) header.dominator = before.reduce(commonDominator);
      const blocks = new Set(header.predecessors.filter(({ order }) => order >= header.order));
      if (blocks.size === 0) continue;
      for (const block of blocks) {
        for (const each of block === header ? [] : block.predecessors) if (each.order >= header.order) blocks.add(each);
      }
      const loop = { header, blocks: blocks.add(header), parent: header.loop };
      for (const block of blocks) block.loop = loop;
    }
  }

  get range(): AddressRange {
    const last = this.blocks.at(-1);
    return { start: this.blocks[0]?.start ?? 0, end: last ? endOf(last) : 0 };
  }

  blockAt(address: number): Block | undefined {
    return this.blocks[lastAtOrBefore(this.blocks, address, ({ start }) => start)];
  }

  blocksIn({ start, end }: AddressRange): Block[] {
    const [first, last] = [start, end - 1].map((address) => lastAtOrBefore(this.blocks, address, (each) => each.start));
    return this.blocks.slice(Math.max(first, 0), last + 1);
  }
}

/** The index in a block's code of the instruction that holds an address. */
export function indexIn({ code }: Block, address: number): number {
  return lastAtOrBefore(code, address, (each) => each.address);
}

export function endOf({ code }: Block): number {
  const { address, instruction } = code[code.length - 1];
  return address + instruction.size;
}
