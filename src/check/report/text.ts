/** Writes findings as a compiler would print them. */

import { isAbsolute, relative } from 'node:path';
import { counted } from '../../common/counted.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { addressText, isInToolchain, sourceLineOf, userFrame } from '../../source/stacks/symbolize.js';
import type { SourceFile } from '../../source/symbols/model.js';
import type { Backtrace, Finding } from '../findings/model.js';
import { type Report, unsuppressed } from './model.js';

const MAX_FRAMES = 12;
/** A library's calls can go so deep that they would crowd out the user's frame. */
const LIBRARY_FRAMES = 6;
const MAX_NAME = 160;

/** The path is relative to the current folder, if the file is beneath it. */
export function shownPath({ path }: SourceFile): string {
  const near = relative('.', path);
  return near.startsWith('../') || isAbsolute(near) ? path : near;
}

/** Returns the text before a frame's column, which counts bytes. */
export function textBefore(frame: SymbolizedFrame): string | undefined {
  const line = Buffer.from(sourceLineOf(frame) ?? '');
  return frame.column && frame.column <= line.length ? line.toString('utf8', 0, frame.column - 1) : undefined;
}

function locationText(frame: SymbolizedFrame): string {
  const { position, column } = frame;
  return position ? `${shownPath(position.file)}:${position.line}${column ? `:${column}` : ''}` : addressText(frame);
}

function excerpt(frame: SymbolizedFrame | undefined): string[] {
  const line = frame && sourceLineOf(frame);
  if (!frame || !line?.trim()) return [];
  const number = String(frame.position?.line).padStart(5);
  const indent = (textBefore(frame) ?? /^\s*/.exec(line)?.[0] ?? '').replace(/[^\t]/gu, ' ');
  return [`${number} | ${line.trimEnd()}`, `${' '.repeat(number.length)} | ${indent}^`];
}

/** The calls of a recursion share a line. The frames inside `__syncthreads` and similar functions are left out. */
function frameLines(stack: readonly SymbolizedFrame[]): string[] {
  const runs: { level: number; text: string; count: number }[] = [];
  const own = stack.indexOf(userFrame(stack) as SymbolizedFrame);
  const first = Math.max(stack.findIndex((frame) => !isInToolchain(frame)) - 1, own - LIBRARY_FRAMES);
  for (const [level, frame] of stack.entries()) {
    if (level < first) continue;
    const name = frame.function ?? '??';
    const text = `${name.length > MAX_NAME ? `${name.slice(0, MAX_NAME)}...` : name} at ${locationText(frame)}`;
    const last = runs.at(-1);
    if (last?.text === text) last.count++;
    else runs.push({ level, text, count: 1 });
  }
  const lines = runs.map(({ level, text, count }) => `    #${level} ${text}${count > 1 ? `, ${count} times` : ''}`);
  return lines.length > MAX_FRAMES ? [...lines.slice(0, MAX_FRAMES - 2), '    ...', ...lines.slice(-2)] : lines;
}

function backtraceLines({ title, stack }: Backtrace, showsSource: boolean): string[] {
  const heading = `  ${title[0].toUpperCase()}${title.slice(1)}${stack.length > 0 ? ':' : '.'}`;
  return [heading, ...frameLines(stack), ...(showsSource ? excerpt(userFrame(stack)) : [])];
}

function headline({ severity, kind, message, backtraces }: Finding): string {
  const frame = userFrame(backtraces[0].stack);
  return `${frame ? locationText(frame) : 'wavebreak'}: ${severity}: ${kind}: ${message}`;
}

/** Returns all of a finding's text but its headline and its first backtrace. */
export function detailLines({ backtraces: [, ...others], hints }: Finding): string[] {
  return [...others.flatMap((backtrace) => backtraceLines(backtrace, true)), ...hints.map((hint) => `  ${hint}`)];
}

/** The text has no line end after its last line. */
export function findingText(finding: Finding): string {
  const [first] = finding.backtraces;
  const counts = finding.count > 1 && finding.kind !== 'leak';
  return [
    headline(finding),
    ...excerpt(userFrame(first.stack)),
    ...backtraceLines(first, false),
    ...detailLines(finding),
    ...(counts ? [`  Seen ${finding.count} times in all.`] : []),
  ].join('\n');
}

export function summary({ findings, shortfall }: Report): string {
  const shown = unsuppressed(findings);
  const errors = shown.filter(({ severity }) => severity === 'error').length;
  const found =
    shown.length > 0 ? `${counted(errors, 'error')}, ${counted(shown.length - errors, 'warning')}` : 'no findings';
  const suppressed = findings.length - shown.length;
  return `${found}${suppressed > 0 ? `, ${suppressed} suppressed` : ''}${shortfall ? `, but ${shortfall}` : ''}`;
}

export function textReport(report: Report): string {
  const texts = unsuppressed(report.findings).map((each) => `${findingText(each)}\n  To debug it: ${each.command}\n\n`);
  return `${texts.join('')}wavebreak: ${summary(report)}\n`;
}
