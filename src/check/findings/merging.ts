/** Makes one finding of all the cases that have one cause. */

import { cached } from '../../common/collections.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { userFrame } from '../../source/stacks/symbolize.js';
import type { Severity } from '../contract.js';
import { DOUBTS } from '../describe/describer.js';
import type { Account, Diagnostic, Finding, Kind } from './model.js';

const LEAK_FRAMES = 3;
const INFERRED =
  'The optimiser gave an access no line, so it has that of its address or its use. -O0 gives the exact line.';

export function isSettledBug({ status }: Diagnostic): boolean {
  return status.severity === 'error' || status.severity === 'warning';
}

/** Blocks often come from one helper, so the leaks of its callers are told apart. */
export function causePlaces(kind: Kind, backtraces: Account['backtraces']): (SymbolizedFrame | undefined)[] {
  if (kind === 'leak') return backtraces[0].stack.slice(0, LEAK_FRAMES);
  return backtraces.slice(0, kind === 'data-race' ? 2 : 1).map(({ stack }) => userFrame(stack));
}

/** An id knows files only by their last names. */
export function causeOf({ id, kind, backtraces }: Diagnostic): string {
  const paths = causePlaces(kind, backtraces).map((place) => place?.position?.file.path);
  return `${id} ${paths.sort()}`;
}

/** A case whose verdict is still open reads as a warning. */
export function findingOf(shown: Diagnostic, count = shown.status.count): Finding {
  const { kind, id, diagnosticId, message, backtraces, hints, status } = shown;
  const excuse = status.doubt ? DOUBTS[status.doubt] : status.severity === 'warning' && shown.excuse;
  const isInferred = causePlaces(kind, backtraces).some((place) => place?.isInferred);
  const severity: Severity = status.severity === 'error' ? 'error' : 'warning';
  return {
    kind,
    id,
    diagnosticId,
    message,
    backtraces,
    severity,
    count,
    hints: [...(excuse ? [excuse] : hints), ...(isInferred ? [INFERRED] : [])],
  };
}

/** Errors come first, and otherwise the order is kept. `shown` is the first of the gravest cases. */
export function mergeDiagnostics<C extends Diagnostic>(diagnostics: readonly C[]): { finding: Finding; shown: C }[] {
  const causes = new Map<string, C[]>();
  for (const each of diagnostics.filter(isSettledBug)) cached(causes, causeOf(each), () => []).push(each);
  const merged = Array.from(causes.values(), (members) => {
    const shown = members.find(({ status }) => status.severity === 'error') ?? members[0];
    const count = members.reduce((sum, { status }) => sum + Math.max(status.count, 1), 0);
    return { finding: findingOf(shown, count), shown };
  });
  return merged.sort((a, b) => Number(b.finding.severity === 'error') - Number(a.finding.severity === 'error'));
}
