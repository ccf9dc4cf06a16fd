/** Chooses the addresses of a breakpoint on a line, as gdb does. */
import { Tag } from '../../dwarf/constants.js';
import type { Die } from '../../dwarf/die.js';
import { type CodeImage, callPosition, declarationPosition } from './image.js';
import type { IndexedSpan } from './line-index.js';
import type { SourcePosition } from './model.js';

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

function candidateOf(image: CodeImage, { start, file, line }: IndexedSpan): LineCandidate {
  return { address: start, position: { file, line }, scopes: image.scopesAt(start) };
}

/** A line that only calls an inlined function has no row of its own, but it does have code. */
function inlinedCallsIn(image: CodeImage, path: string, line: number): LineCandidate[] {
  const calls = [...(image.debugInfo()?.inlinedCopies().values() ?? [])].flat();
  return calls.flatMap((call) => {
    const position = callPosition(call);
    if (position?.file.path !== path || position.line < line) return [];
    const address = call.ranges[0].start;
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

/** Of the candidates in each block, the first. */
function firstInEachBlock(image: CodeImage, candidates: LineCandidate[]): LineCandidate[] {
  const seen = new Set<unknown>();
  return candidates
    .sort((a, b) => a.address - b.address)
    .filter(({ scopes, address }) => {
      const block = scopes.at(-1) ?? image.functionAt(address);
      return !seen.has(block) && seen.add(block);
    });
}

/** `spans` are all those of one file. */
export function chooseLineSites(image: CodeImage, spans: readonly IndexedSpan[], line: number): LineCandidate[] {
  const later = spans.filter((span) => span.isStatement && span.line >= line);
  const exact = later.filter((span) => span.line === line).map((span) => candidateOf(image, span));
  if (exact.length > 0) return firstInEachBlock(image, exact);

  const candidates = [
    ...later.map((span) => candidateOf(image, span)),
    ...inlinedCallsIn(image, spans[0].file.path, line),
  ];
  if (!candidates.some((candidate) => startsAtOrBefore(candidate, line))) return [];
  const next = candidates.reduce((lowest, { position }) => Math.min(lowest, position.line), Infinity);
  return firstInEachBlock(
    image,
    candidates.filter(({ position }) => position.line === next),
  );
}
