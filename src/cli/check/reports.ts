/** The report as text and as JSON. docs/checking.md describes the fields. */
import { counted } from '../../common/counted.js';
import { hex } from '../../common/hex.js';
import type { Episode, Finding, Place } from '../../session/findings/model.js';
import { usersPlace } from '../../session/findings/places.js';
import { findingText } from '../../session/findings/text.js';

const JSON_VERSION = 1;

export interface Reported extends Finding {
  /** Reopens it in the debugger. */
  readonly command: string;
  /** The rule that leaves it out. */
  readonly suppressedBy?: string;
}

export interface Report {
  readonly findings: readonly Reported[];
  /** Why there may be more to find, such as `the run timed out`. */
  readonly shortfall?: string;
}

function standing(findings: readonly Reported[]): Reported[] {
  return findings.filter(({ suppressedBy }) => suppressedBy === undefined);
}

export function summary({ findings, shortfall }: Report): string {
  const shown = standing(findings);
  const errors = shown.filter(({ severity }) => severity === 'error').length;
  const found =
    shown.length > 0 ? `${counted(errors, 'error')}, ${counted(shown.length - errors, 'warning')}` : 'no findings';
  const suppressed = findings.length - shown.length;
  return `${found}${suppressed > 0 ? `, ${suppressed} suppressed` : ''}${shortfall ? `, but ${shortfall}` : ''}`;
}

export function textReport(report: Report): string {
  const texts = standing(report.findings).map((each) => `${findingText(each)}\n  To debug it: ${each.command}\n\n`);
  return `${texts.join('')}wavebreak: ${summary(report)}\n`;
}

/** Without debug info, the file is the binary, and the line is 0. */
function placeJson(place: Place | undefined): object {
  if (!place?.position)
    return { file: place?.module ?? '', line: 0, function: place?.function, address: place && hex(place.offset) };
  return { file: place.position.file.path, line: place.position.line, column: place.column, function: place.function };
}

function episodeJson({ block, thread, stack }: Episode): object {
  return { block, thread, backtrace: stack.map(placeJson) };
}

export function jsonReport({ findings, shortfall }: Report): string {
  const entries = standing(findings).map(({ kind, severity, message, episodes: [first, ...others], ...rest }) => ({
    kind,
    severity,
    message,
    location: placeJson(usersPlace(first.stack)),
    related: others
      .filter(({ stack }) => stack.length > 0)
      .map((each) => ({ ...placeJson(usersPlace(each.stack)), message: each.title, ...episodeJson(each) })),
    id: rest.id,
    count: rest.count,
    ...episodeJson(first),
    hints: rest.hints,
    command: rest.command,
  }));
  const report = { version: JSON_VERSION, findings: entries, suppressed: findings.length - entries.length, shortfall };
  return `${JSON.stringify(report, undefined, 2)}\n`;
}
