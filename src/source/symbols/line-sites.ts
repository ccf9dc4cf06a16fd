/** Chooses the addresses of a breakpoint on a line, as gdb does. */
import { cached } from '../../common/collections.js';
import { contains } from '../../common/ranges.js';
import { Tag } from '../../dwarf/constants.js';
import type { Die } from '../../dwarf/die.js';
import { type CodeImage, callPosition, declarationPosition } from './image.js';
import type { IndexedSpan } from './line-index.js';
import type { SourcePosition } from './model.js';
import { statementsAround } from './statements.js';

export interface LineCandidate {
  /** The file's own. */
  readonly address: number;
  readonly position: SourcePosition;
  /** The function, blocks and inlined calls that the line is in, outermost first. */
  readonly scopes: readonly Die[];
}

export function innermostFunction(scopes: readonly Die[]): Die | undefined {
  return scopes.findLast((scope) => scope.tag !== Tag.lexicalBlock);
}

function candidateOf(image: CodeImage, { file, line, start, end }: IndexedSpan, address: number): LineCandidate {
  const scopes = image.scopesAt(address);
  if (start < end) return { address, position: { file, line }, scopes };
  // A line with no code of its own shares its address with what follows, which may be an inlined call.
  const startOf = (scope: Die): number => {
    const declared = scope.tag === Tag.lexicalBlock ? undefined : declarationPosition(scope);
    return declared?.file.path === file.path && declared.line <= line ? declared.line : 0;
  };
  const starts = scopes.map(startOf);
  const owner = starts.lastIndexOf(Math.max(...starts));
  const inlined = scopes.findIndex((scope, index) => index > owner && scope.tag !== Tag.lexicalBlock);
  return { address, position: { file, line }, scopes: inlined < 0 ? scopes : scopes.slice(0, inlined) };
}

/** The statements in `spans`, which are all of one line. If it has none, their starts have to do. */
function statementsIn(image: CodeImage, spans: readonly IndexedSpan[]): LineCandidate[] {
  const real = spans.flatMap((span) => {
    const starts = statementsAround(image, span.start)?.starts ?? [];
    return starts.filter((start) => contains(span, start)).map((start) => candidateOf(image, span, start));
  });
  return real.length > 0 ? real : spans.map((span) => candidateOf(image, span, span.start));
}

/** The code of an inlined call has the callee's lines, but it is the work of the line that calls. */
function partsOfCall(image: CodeImage, call: Die, position: SourcePosition): LineCandidate[] {
  return call.ranges.flatMap(({ start: address }) => {
    const scopes = image.scopesAt(address);
    return scopes.includes(call) ? [{ address, position, scopes: scopes.slice(0, scopes.indexOf(call)) }] : [];
  });
}

function startsAtOrBefore({ scopes, position }: LineCandidate, line: number): boolean {
  const owner = innermostFunction(scopes);
  // Assembly has lines but no functions, and no host code either.
  if (!owner) return true;
  const start = declarationPosition(owner);
  return start !== undefined && start.file.path === position.file.path && start.line <= line;
}

/** In each block, those that a lane can come to first. There are several if the optimiser has copied the code. */
function firstInEachBlock(image: CodeImage, candidates: LineCandidate[]): LineCandidate[] {
  const blocks = new Map<unknown, LineCandidate[]>();
  for (const candidate of candidates.sort((a, b) => a.address - b.address)) {
    cached(blocks, candidate.scopes.at(-1) ?? image.functionAt(candidate.address), () => []).push(candidate);
  }
  return [...blocks.values()].flatMap((block) => {
    const addresses = block.map(({ address }) => address);
    const first = statementsAround(image, addresses[0])?.firstReached(addresses) ?? [addresses[0]];
    return block.filter(({ address }) => first.includes(address));
  });
}

/** `spans` are all those of one file. */
export function chooseLineSites(image: CodeImage, spans: readonly IndexedSpan[], line: number): LineCandidate[] {
  const later = spans.filter((span) => span.isStatement && span.line >= line);
  const calls = [...(image.debugInfo()?.inlinedCopies().values() ?? [])].flat().flatMap((call) => {
    const position = callPosition(call);
    return position?.file.path === spans[0].file.path && position.line >= line ? [{ call, position }] : [];
  });
  const lines = new Set([...later, ...calls.map(({ position }) => position)].map((each) => each.line));
  for (const next of [...lines].sort((a, b) => a - b)) {
    const own = later.filter((span) => span.line === next);
    const inlined = calls.filter(({ position }) => position.line === next);
    const candidates = [
      ...statementsIn(image, own),
      ...inlined.flatMap(({ call, position }) => partsOfCall(image, call, position)),
    ];
    if (candidates.length === 0) continue;
    const isInFunction =
      next === line ||
      candidates.some((candidate) => startsAtOrBefore(candidate, line)) ||
      later.some((span) => startsAtOrBefore(candidateOf(image, span, span.start), line));
    return isInFunction ? firstInEachBlock(image, candidates) : [];
  }
  return [];
}
