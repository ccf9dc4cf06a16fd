/** Stops in the past, and who wrote a value. */
import type { HistoryEdge, HostWrite, Origin } from '../../service/index.js';
import { sourceLines } from '../../service/index.js';
import type { Interpreter } from '../command.js';
import { instanceOf, lanesText, programText } from './threads.js';

const EDGE_REMARKS: Readonly<Record<HistoryEdge, (interpreter: Interpreter) => string>> = {
  start: () => '',
  budget: (interpreter) => `${droppedText(interpreter)}\n`,
  wave: () => 'The wave began here. "reverse-continue" and "origin" go further back.\n',
  exit: () => 'The program went on to its end with no more work for the GPU.\n',
};

export function sizeText(bytes: number): string {
  if (bytes === Number.POSITIVE_INFINITY) return 'unlimited';
  const [unit, size] = bytes >= 1e9 ? ['GB', 1e9] : ['MB', 1e6];
  return `${Number((bytes / size).toPrecision(3))} ${unit}`;
}

export function droppedText({ service }: Interpreter): string {
  if (service.history.beginsAtHostStore) {
    return 'What came before was dropped, as the host stored straight to device memory while a kernel ran. Pinned memory has no such limit.';
  }
  const budget = sizeText(service.settings.recordBudget);
  return `What came before was dropped, to keep within the budget of ${budget}. "set record budget" keeps more.`;
}

export function edgeText(interpreter: Interpreter, edge: HistoryEdge): string {
  return `\nNo more reverse-execution history.\n${EDGE_REMARKS[edge](interpreter)}`;
}

/** Ends a sentence that says "written by", and adds the host's line. */
export function writerText({ style }: Interpreter, { writer, call, function: name, position }: HostWrite): string {
  const where = [
    call && ` (${style.function(call)})`,
    name && ` in ${style.function(name)}`,
    position && ` at ${style.file(position.file.name)}:${position.line}`,
  ];
  const source = position && sourceLines(position.file)?.[position.line - 1];
  return `${writer}${where.filter(Boolean).join('')}.\n${source === undefined ? '' : `${position?.line}\t${source}\n`}`;
}

/** `who` is the thread in focus. */
export function originText(interpreter: Interpreter, { expression, value, copies, end }: Origin, who: string): string {
  const subjectAt = (index: number): string => (index === 0 ? `${expression} = ${value}` : 'That');
  const path = copies
    .map((copy, index) => `${subjectAt(index)} was written by ${writerText(interpreter, copy)}`)
    .join('');
  const subject = path + subjectAt(copies.length);
  switch (end.kind) {
    case 'wave': {
      const old = end.oldValue === undefined ? '' : `, over ${end.oldValue}`;
      const instance = instanceOf(interpreter.service.selection.thread);
      const part = instance ? `in ${programText(instance)}` : lanesText(end.lanes);
      return `${subject} was written by ${who}, ${part}${old}. This is just before the write:\n`;
    }
    case 'statement':
      return `${subject} was assigned here${end.oldValue === undefined ? '' : `, over ${end.oldValue}`}:\n`;
    case 'other':
      return `${subject} ${end.write.isBlank ? 'has not been written since' : 'was written by'} ${writerText(interpreter, end.write)}`;
    case 'never':
      return `${subject} has not been written since its work-group began.\n`;
    case 'start':
      return `${subject} has not been written since the recording began.\n`;
    case 'budget':
      return `${subject} was not written in the part of the recording that is kept.\n${droppedText(interpreter)}\n`;
  }
}
