/** Merges the diagnostics that have one cause into one finding. */

import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { cached } from '../../common/collections.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { addressText, userFrame } from '../../source/stacks/symbolize.js';
import type { Kind, RaceDoubt, Severity } from '../contract.js';
import { withoutConsequences } from './consequences.js';
import type { Description, Diagnostic, Finding } from './model.js';

const DOUBTS: Readonly<Record<RaceDoubt, string>> = {
  'same-wave': 'These lanes write in one instruction, so one of their values is kept, and which one is not defined.',
  'no-fence': 'Atomics order the two, but no fence such as __threadfence() makes the write visible to the other side.',
  'maybe-flag': 'One side is volatile, atomic or fenced, so this may be a flag. If it is, make both sides atomic.',
  'early-exit':
    'The load only decides whether to stop early. The compiler or a cache may hide the store, unless both are atomic.',
};

const HIDES = 'Races and uninitialized reads in this kernel that may follow from it are left out.';
const LEAK_FRAMES = 3;
const INFERRED =
  'The optimiser gave an access no line, so it has that of its address or its use. -O0 gives the exact line.';

export function isSettledBug({ status }: Diagnostic): boolean {
  return status.severity === 'error' || status.severity === 'warning';
}

/** Blocks often come from one helper, so the leaks of its callers are told apart. */
function causeFrames(kind: Kind, backtraces: Description['backtraces']): (SymbolizedFrame | undefined)[] {
  const [{ stack: first }] = backtraces;
  if (kind === 'leak') return first.slice(first.indexOf(userFrame(first) as SymbolizedFrame)).slice(0, LEAK_FRAMES);
  return backtraces.slice(0, kind === 'data-race' ? 2 : 1).map(({ stack }) => userFrame(stack));
}

/** Without lines, a function stands for all of its instructions. */
function locationKey(frame: SymbolizedFrame | undefined): string {
  if (!frame?.position) return frame ? (frame.function ?? addressText(frame)) : '';
  return `${basename(frame.position.file.path)}:${frame.position.line}`;
}

export function idOf(kind: Kind, { backtraces }: Description): string {
  const keys = causeFrames(kind, backtraces).map(locationKey);
  return createHash('sha256').update(`${kind} ${keys.sort()}`).digest('hex').slice(0, 8);
}

/** An id knows only the base names of files, so the cause adds their paths. */
export function causeOf({ id, kind, backtraces }: Diagnostic): string {
  const paths = causeFrames(kind, backtraces).map((frame) => frame?.position?.file.path);
  return `${id} ${paths.sort()}`;
}

/** A diagnostic whose status is still open is shown as a warning. */
export function findingOf(shown: Diagnostic, count = shown.status.count): Finding {
  const { kind, id, diagnosticId, message, backtraces, hints, status } = shown;
  const warningHint = status.doubt ? DOUBTS[status.doubt] : status.severity === 'warning' && shown.warningHint;
  const isInferred = causeFrames(kind, backtraces).some((frame) => frame?.isInferred);
  const severity: Severity = status.severity === 'error' ? 'error' : 'warning';
  return {
    kind,
    id,
    diagnosticId,
    message,
    backtraces,
    severity,
    count,
    hints: [...(warningHint ? [warningHint] : hints), ...(isInferred ? [INFERRED] : [])],
  };
}

/** Errors come first, and otherwise the order is kept. `shown` is the first of the most severe diagnostics. */
export function mergeDiagnostics<C extends Diagnostic>(diagnostics: readonly C[]): { finding: Finding; shown: C }[] {
  const causes = new Map<string, C[]>();
  const { left, causes: atFault } = withoutConsequences(diagnostics.filter(isSettledBug));
  for (const each of left) cached(causes, causeOf(each), () => []).push(each);
  const merged = Array.from(causes.values(), (members) => {
    const shown = members.find(({ status }) => status.severity === 'error') ?? members[0];
    const count = members.reduce((sum, { status }) => sum + Math.max(status.count, 1), 0);
    const hints = [...shown.hints, ...(members.some((each) => atFault.has(each)) ? [HIDES] : [])];
    return { finding: findingOf({ ...shown, hints }, count), shown };
  });
  return merged.sort((a, b) => Number(b.finding.severity === 'error') - Number(a.finding.severity === 'error'));
}
