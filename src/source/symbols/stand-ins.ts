/**
 * Code that belongs to no one line has line 0: the blocks that switch lanes on and off, and what the optimiser has moved
 * or merged. A wave in a loop spends much of its time there, and the line before it in the file may be one that it never
 * ran. So a nearby instruction on the wave's own way stands in for it. Addresses are the file's own.
 */
import { At, Tag } from '../../dwarf/constants.js';
import type { Die } from '../../dwarf/die.js';
import { analysisOf } from '../machine-code/code-analysis.js';
import { type Block, indexIn, type Placed } from '../machine-code/flow-graph.js';
import { type CodeImage, callPosition } from './image.js';
import type { SourcePosition } from './model.js';

export interface CodePosition extends SourcePosition {
  /** 0 if it is not known. */
  readonly column: number;
}

/** For code that is inlined into `owner`, this is the call. Undefined for code of no line, or outside `owner`. */
export function positionIn(image: CodeImage, owner: Die | undefined, address: number): CodePosition | undefined {
  const functions = image.scopesAt(address).filter(({ tag }) => tag !== Tag.lexicalBlock);
  if (owner && !functions.includes(owner)) return undefined;
  const call = owner && functions[functions.indexOf(owner) + 1];
  const lines = image.linesAround(address);
  const position = call ? callPosition(call) : lines?.exactlyAt(address);
  return position && { ...position, column: (call ? call.number(At.callColumn) : lines?.rowAt(address)?.column) ?? 0 };
}

/** The position that code of no line is shown at, within the innermost function that holds it. */
export function standInPosition(image: CodeImage, address: number): CodePosition | undefined {
  const symbol = image.functionAt(address);
  // The size of a wave changes only how wide some operands are.
  const block = symbol && analysisOf(image, 64).flowOf(symbol).blockAt(address);
  if (!block) return undefined;
  const owner = image.scopesAt(address).findLast(({ tag }) => tag !== Tag.lexicalBlock);
  const firstIn = (code: readonly Placed[], fromLine = 0): CodePosition | undefined => {
    for (const each of code) {
      const position = positionIn(image, owner, each.address);
      if (position && position.line >= fromLine) return position;
    }
    return undefined;
  };

  const index = indexIn(block, address);
  const behind = firstIn(block.code.slice(0, index).reverse());
  if (behind) return behind;

  let branch: CodePosition | undefined;
  for (let before = block.dominator; before && !branch; before = before.dominator)
    branch = firstIn(before.code.toReversed());
  // Code of a line above the branch was only moved here.
  const rest = block.code.slice(index);
  const near = firstIn(rest, branch?.line) ?? firstIn(rest);
  if (near) return near;

  const ahead: CodePosition[] = [];
  const passed = new Set<Block>([block]);
  for (const each of passed) {
    const position = each === block ? undefined : firstIn(each.code);
    if (position) ahead.push(position);
    else for (const next of each.successors) if (block.loop?.blocks.has(next) ?? true) passed.add(next);
  }
  // Where the way forks, the statement that branched is the one that is under way.
  return new Set(ahead.map(({ line }) => line)).size === 1 ? ahead[0] : (branch ?? ahead[0]);
}
