/** Writes line coverage as the tracefile that lcov's tools read. */
import { existsSync } from 'node:fs';
import { cached } from '../../common/collections.js';
import type { CoveredLine } from '../model.js';

function recordOf(path: string, lines: readonly CoveredLine[]): string {
  const counts = lines.map(({ position, workItems }) => `DA:${position.line},${workItems}\n`).join('');
  const hit = lines.filter(({ workItems }) => workItems > 0).length;
  return `TN:\nSF:${path}\n${counts}LF:${lines.length}\nLH:${hit}\nend_of_record\n`;
}

export function lcovReport(coverage: readonly CoveredLine[], warn: (message: string) => void): string {
  if (coverage.length === 0) warn('no device code has line information. Compile it with -g');
  const files = new Map<string, CoveredLine[]>();
  for (const line of coverage) cached(files, line.position.file.path, () => []).push(line);
  return Array.from(files, ([path, lines]) => {
    // genhtml gives up at a file that it cannot read.
    if (existsSync(path) && !/[\r\n]/.test(path)) return recordOf(path, lines);
    warn(`the coverage of ${JSON.stringify(path)} is left out, as genhtml would not find that file`);
    return '';
  }).join('');
}
