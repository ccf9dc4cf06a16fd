/** The report as JSON. docs/checking.md describes the fields. */
import { hex } from '../../common/hex.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { userFrame } from '../../source/stacks/symbolize.js';
import type { Backtrace } from '../findings/model.js';
import { type Report, standing } from './model.js';

const JSON_VERSION = 1;

/** Without debug info, the file is the binary, and the line is 0. */
function placeJson(place: SymbolizedFrame | undefined): object {
  if (!place?.position)
    return { file: place?.module ?? '', line: 0, function: place?.function, address: place && hex(place.offset) };
  return { file: place.position.file.path, line: place.position.line, column: place.column, function: place.function };
}

function episodeJson({ block, thread, stack }: Backtrace): object {
  return { block, thread, backtrace: stack.map(placeJson) };
}

export function jsonReport({ findings, shortfall }: Report): string {
  const entries = standing(findings).map(({ kind, severity, message, backtraces: [first, ...others], ...rest }) => ({
    kind,
    severity,
    message,
    location: placeJson(userFrame(first.stack)),
    related: others
      .filter(({ stack }) => stack.length > 0)
      .map((each) => ({ ...placeJson(userFrame(each.stack)), message: each.title, ...episodeJson(each) })),
    id: rest.id,
    count: rest.count,
    ...episodeJson(first),
    hints: rest.hints,
    command: rest.command,
  }));
  const report = { version: JSON_VERSION, findings: entries, suppressed: findings.length - entries.length, shortfall };
  return `${JSON.stringify(report, undefined, 2)}\n`;
}
