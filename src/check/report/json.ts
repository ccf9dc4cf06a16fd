/** Writes the report as JSON. docs/checking.md describes the fields. */
import { hex } from '../../common/hex.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { userFrame } from '../../source/stacks/symbolize.js';
import type { Backtrace } from '../findings/model.js';
import { type Report, unsuppressed } from './model.js';

const JSON_VERSION = 1;

/** Without debug info, the file is the binary, and the line is 0. */
function locationJson(frame: SymbolizedFrame | undefined): object {
  if (!frame?.position)
    return { file: frame?.module ?? '', line: 0, function: frame?.function, address: frame && hex(frame.offset) };
  return { file: frame.position.file.path, line: frame.position.line, column: frame.column, function: frame.function };
}

function backtraceJson({ block, thread, stack }: Backtrace): object {
  return { block, thread, backtrace: stack.map(locationJson) };
}

export function jsonReport({ findings, shortfall }: Report): string {
  const entries = unsuppressed(findings).map(
    ({ kind, severity, message, backtraces: [first, ...others], ...rest }) => ({
      kind,
      severity,
      message,
      location: locationJson(userFrame(first.stack)),
      related: others
        .filter(({ stack }) => stack.length > 0)
        .map((each) => ({ ...locationJson(userFrame(each.stack)), message: each.title, ...backtraceJson(each) })),
      id: rest.id,
      count: rest.count,
      ...backtraceJson(first),
      hints: rest.hints,
      command: rest.command,
    }),
  );
  const report = { version: JSON_VERSION, findings: entries, suppressed: findings.length - entries.length, shortfall };
  return `${JSON.stringify(report, undefined, 2)}\n`;
}
