/** Writes the profile for people: the worst lines, and then a table for each kernel. */
import { basename } from 'node:path';
import { sourceLines } from '../../source/symbols/index.js';
import { type Counts, excessOf } from '../counts.js';
import { activeShare, type KernelProfile, type LineProfile } from '../model.js';
import { grouped, percent, ratio } from './numbers.js';
import type { Report } from './report.js';
import type { WorstLine } from './worst-lines.js';

const HEADINGS = [
  'Line',
  'Work-items',
  'Instructions',
  'Lanes active',
  'Transactions/access',
  'Bank conflicts',
  'Source',
];
const SOURCE_COLUMNS = 60;
const PROSE = /(.{1,100})(?: |$)/g;
const NONE = '-';

function shortName(name: string): string {
  return name.length > SOURCE_COLUMNS ? name.replace(/<.*>/, '<...>') : name;
}

function locationText({ position, function: name }: LineProfile): string {
  return position ? `${basename(position.file.name)}:${position.line}` : (name ?? '??');
}

function sourceText({ position }: LineProfile): string {
  const text =
    (position &&
      sourceLines(position.file)
        ?.[position.line - 1]?.replace(/[\s\p{Cc}]+/gu, ' ')
        .trim()) ??
    '';
  return text.length > SOURCE_COLUMNS ? `${text.slice(0, SOURCE_COLUMNS - 3)}...` : text;
}

function worstText({ kernel, line, problems }: WorstLine, index: number): string {
  const source = sourceText(line);
  const where = line.position || line.function !== kernel.name ? ` in ${shortName(kernel.name)}` : ' (no line)';
  const paragraphs = problems.map(({ message, advice }) => `   ${message}.\n${advice.replace(PROSE, '     $1\n')}`);
  return `${index + 1}. ${locationText(line)}${where}${source && `: ${source}`}\n${paragraphs.join('')}\n`;
}

function countCells(counts: Counts, { waveSize }: KernelProfile): string[] {
  const { global, shared } = counts;
  const share = activeShare(counts, waveSize);
  return [
    grouped(counts.instructions),
    share === undefined ? NONE : percent(share),
    global.accesses > 0 ? ratio(global.steps, global.accesses) : NONE,
    shared.accesses > 0 ? grouped(excessOf(shared)) : NONE,
  ];
}

/** The first and the last column are text, and the others numbers. */
function table(rows: readonly (readonly string[])[]): string {
  const widths = HEADINGS.map((_, column) => rows.reduce((width, row) => Math.max(width, row[column].length), 0));
  const padded = (cell: string, column: number): string =>
    column === 0 || column === HEADINGS.length - 1 ? cell.padEnd(widths[column]) : cell.padStart(widths[column]);
  return rows.map((row) => `  ${row.map(padded).join('  ').trimEnd()}\n`).join('');
}

function kernelText(kernel: KernelProfile): string {
  const { name, target, dispatches, programs, waves, waveSize, workItems, segmentBytes } = kernel;
  const rows = kernel.lines.map((line) => [
    line.position ? locationText(line) : '(no line)',
    line.workItems === undefined ? NONE : grouped(line.workItems),
    ...countCells(line.counts, kernel),
    line.position ? sourceText(line) : `in ${locationText(line)}`,
  ]);
  const heading =
    `${name} on ${target}: ${grouped(dispatches)} dispatch${dispatches === 1 ? '' : 'es'}, ` +
    (programs === undefined ? '' : `${grouped(programs)} program${programs === 1 ? '' : 's'}, `) +
    `${grouped(waves)} wave${waves === 1 ? '' : 's'} of ${waveSize} lanes, transactions of ${segmentBytes} bytes\n`;
  const total = ['total', grouped(workItems), ...countCells(kernel.counts, kernel), ''];
  return `${heading}${table([HEADINGS, ...rows, total])}\n`;
}

export function textReport({ kernels, worst, shortfall }: Report): string {
  if (kernels.length === 0) return `wavebreak: no kernel ran${shortfall ? `: ${shortfall}` : ''}\n`;
  const hasLines = kernels.some(({ lines }) => lines.some(({ position }) => position));
  const notes = [
    ...(hasLines ? [] : ['no kernel has line information. Compile with -g to get counts for each line']),
    ...(shortfall ? [`${shortfall}, and the counts end there`] : []),
    'these are counts, and no prediction of the time on hardware',
  ];
  return [
    `The worst ${hasLines ? 'lines' : 'functions'}:\n\n`,
    ...worst.map(worstText),
    ...kernels.map(kernelText),
    ...notes.map((note) => `wavebreak: ${note}\n`),
  ].join('');
}
