/** A finding as a compiler would print it. */

import { isAbsolute, relative } from 'node:path';
import { counted } from '../../common/counted.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { addressText, isInToolchain, userFrame } from '../../source/stacks/symbolize.js';
import type { SourceFile } from '../../source/symbols/model.js';
import { sourceLines } from '../../source/symbols/source-text.js';
import type { Backtrace, Finding } from '../findings/model.js';
import { type Report, standing } from './model.js';

const MAX_FRAMES = 12;
const MAX_NAME = 160;

/** From the current folder, if the file is beneath it. */
export function shownPath({ path }: SourceFile): string {
  const near = relative('.', path);
  return near.startsWith('../') || isAbsolute(near) ? path : near;
}

export function sourceLineOf({ position }: SymbolizedFrame): string | undefined {
  return position && sourceLines(position.file)?.[position.line - 1];
}

/** The text before a place's column, which counts bytes. */
export function textBefore(place: SymbolizedFrame): string | undefined {
  const line = Buffer.from(sourceLineOf(place) ?? '');
  return place.column && place.column <= line.length ? line.toString('utf8', 0, place.column - 1) : undefined;
}

function locationText(place: SymbolizedFrame): string {
  const { position, column } = place;
  return position ? `${shownPath(position.file)}:${position.line}${column ? `:${column}` : ''}` : addressText(place);
}

function excerpt(place: SymbolizedFrame | undefined): string[] {
  const line = place && sourceLineOf(place);
  if (!place || !line?.trim()) return [];
  const number = String(place.position?.line).padStart(5);
  const indent = (textBefore(place) ?? /^\s*/.exec(line)?.[0] ?? '').replace(/[^\t]/gu, ' ');
  return [`${number} | ${line.trimEnd()}`, `${' '.repeat(number.length)} | ${indent}^`];
}

/** The calls of a recursion share a line. What `__syncthreads` and its kin call is left out. */
function frameLines(stack: readonly SymbolizedFrame[]): string[] {
  const runs: { level: number; text: string; count: number }[] = [];
  const first = stack.findIndex((place) => !isInToolchain(place)) - 1;
  for (const [level, place] of stack.entries()) {
    if (level < first) continue;
    const name = place.function ?? '??';
    const text = `${name.length > MAX_NAME ? `${name.slice(0, MAX_NAME)}...` : name} at ${locationText(place)}`;
    const last = runs.at(-1);
    if (last?.text === text) last.count++;
    else runs.push({ level, text, count: 1 });
  }
  const lines = runs.map(({ level, text, count }) => `    #${level} ${text}${count > 1 ? `, ${count} times` : ''}`);
  return lines.length > MAX_FRAMES ? [...lines.slice(0, MAX_FRAMES - 2), '    ...', ...lines.slice(-2)] : lines;
}

function episodeLines({ title, stack }: Backtrace, showsSource: boolean): string[] {
  const heading = `  ${title[0].toUpperCase()}${title.slice(1)}${stack.length > 0 ? ':' : '.'}`;
  return [heading, ...frameLines(stack), ...(showsSource ? excerpt(userFrame(stack)) : [])];
}

export function headline({ severity, kind, message, backtraces }: Finding): string {
  const place = userFrame(backtraces[0].stack);
  return `${place ? locationText(place) : 'wavebreak'}: ${severity}: ${kind}: ${message}`;
}

/** All but the place itself. */
export function detailLines({ backtraces: [, ...others], hints }: Finding): string[] {
  return [...others.flatMap((backtrace) => episodeLines(backtrace, true)), ...hints.map((hint) => `  ${hint}`)];
}

/** With no line end after the last line. */
export function findingText(finding: Finding): string {
  const [first] = finding.backtraces;
  const counts = finding.count > 1 && finding.kind !== 'leak';
  return [
    headline(finding),
    ...excerpt(userFrame(first.stack)),
    ...episodeLines(first, false),
    ...detailLines(finding),
    ...(counts ? [`  Seen ${finding.count} times in all.`] : []),
  ].join('\n');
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
