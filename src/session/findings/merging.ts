/** Makes one finding of all the cases that have one cause. */
import type { Severity } from '../../check/contract.js';
import { cached } from '../../common/collections.js';
import { DOUBTS } from './accounts.js';
import type { Account, Case, Finding, Kind, Place } from './model.js';
import { usersPlace } from './places.js';

const LEAK_FRAMES = 3;
const INFERRED =
  'The optimiser gave an access no line, so it has that of its address or its use. -O0 gives the exact line.';

export function isSettledBug({ verdict }: Case): boolean {
  return verdict.severity === 'error' || verdict.severity === 'warning';
}

/** Blocks often come from one helper, so the leaks of its callers are told apart. */
export function causePlaces(kind: Kind, episodes: Account['episodes']): (Place | undefined)[] {
  if (kind === 'leak') return episodes[0].stack.slice(0, LEAK_FRAMES);
  return episodes.slice(0, kind === 'data-race' ? 2 : 1).map(({ stack }) => usersPlace(stack));
}

/** An id knows files only by their last names. */
export function causeOf({ id, kind, episodes }: Case): string {
  const paths = causePlaces(kind, episodes).map((place) => place?.position?.file.path);
  return `${id} ${paths.sort()}`;
}

/** A case whose verdict is still open reads as a warning. */
export function findingOf(shown: Case, count = shown.verdict.count): Finding {
  const { kind, id, moment, message, episodes, hints, verdict } = shown;
  const excuse = verdict.doubt ? DOUBTS[verdict.doubt] : verdict.severity === 'warning' && shown.excuse;
  const isInferred = causePlaces(kind, episodes).some((place) => place?.isInferred);
  const severity: Severity = verdict.severity === 'error' ? 'error' : 'warning';
  return {
    kind,
    id,
    moment,
    message,
    episodes,
    severity,
    count,
    hints: [...(excuse ? [excuse] : hints), ...(isInferred ? [INFERRED] : [])],
  };
}

/** Errors come first, and otherwise the order is kept. `shown` is the first of the gravest cases. */
export function mergeCases<C extends Case>(cases: readonly C[]): { finding: Finding; shown: C }[] {
  const causes = new Map<string, C[]>();
  for (const each of cases.filter(isSettledBug)) cached(causes, causeOf(each), () => []).push(each);
  const merged = Array.from(causes.values(), (members) => {
    const shown = members.find(({ verdict }) => verdict.severity === 'error') ?? members[0];
    const count = members.reduce((sum, { verdict }) => sum + Math.max(verdict.count, 1), 0);
    return { finding: findingOf(shown, count), shown };
  });
  return merged.sort((a, b) => Number(b.finding.severity === 'error') - Number(a.finding.severity === 'error'));
}
