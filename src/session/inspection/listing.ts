/** Where `list` is in the source, and the places that `list` and `info line` can be given. */

import { hex } from '../../common/hex.js';
import { sourceLines } from '../../source/symbols/index.js';
import type { SourceFile, SourcePosition } from '../../source/symbols/model.js';
import { globalAddress } from '../../source/values/pointers.js';
import { symbolicAddress } from '../../source/values/scalar-text.js';
import { LONGEST_SLIDE } from '../breakpoints/location.js';
import { pythonPosition } from '../breakpoints/python-locations.js';
import type { Context } from '../context.js';
import { inspectionErrors } from './errors.js';

/** A line, and the address that named it if one did. */
interface ListedLine extends SourcePosition {
  readonly address?: number;
}

export interface ListPosition {
  listed?: { readonly file: SourceFile; readonly first: number; readonly last: number };
  /** The line that was last shown with a frame. */
  readonly centre?: { readonly path: string; readonly line: number };
}

export class Listing {
  /** `last` is what the latest `list` showed, which the next one goes on from. */
  constructor(
    private readonly context: Context,
    private readonly last: ListPosition,
  ) {}

  /** Numbered lines. The argument is empty, `-`, `PLACE`, `FIRST,LAST`, `FIRST,` or `,LAST`. */
  async list(argument: string): Promise<string[]> {
    const { listed } = this.last;
    const size = Math.min(this.context.settings.listSize, Number.MAX_SAFE_INTEGER / 2);
    if (listed && (argument === '' || argument === '+'))
      return this.lines(listed.file, listed.last + 1, listed.last + size);
    if (listed && argument === '-') {
      if (listed.first === 1) throw inspectionErrors.atStart(listed.file.name);
      return this.lines(listed.file, listed.first - size, listed.first - 1);
    }
    const [, from, to] = /^((?:[^,<(]|<.*>|\(.*\))*),(.*)$/.exec(argument)?.map((part) => part.trim()) ?? [];
    if (from === undefined) {
      const { file, line, address } = await this.place(/^[-+]$/.test(argument) ? '' : argument);
      const first = Math.max(line - Math.floor(size / 2), 1);
      const holder = address === undefined ? undefined : this.context.symbols.functionAt(address);
      const heading = holder ? [`${hex(address ?? 0)} is in ${holder.signature} (${file.name}:${line}).`] : [];
      return [...heading, ...this.lines(file, first, first + size - 1)];
    }
    const first = from ? await this.place(from) : undefined;
    const last = to ? await this.place(to, first) : undefined;
    if (first && last && first.file.path !== last.file.path) throw inspectionErrors.differentFiles();
    if (first) return this.lines(first.file, first.line, last?.line ?? first.line + size - 1);
    const end = last ?? this.current();
    return this.lines(end.file, end.line - size + 1, end.line);
  }

  /** What `info line` says, and the address that `x` should go on from. */
  async lineInfo(argument: string): Promise<{ lines: string[]; address?: number }> {
    const { symbols, evaluator } = this.context;
    const { store } = evaluator.environment();
    const text = (address: number): string => symbolicAddress(store, globalAddress(address));
    const sites = /^[\d*+-]|:\d+$|^$/.test(argument)
      ? []
      : [...symbols.functionsNamed(argument), ...symbols.labelsNamed(argument)];
    const frame = argument === '' && !this.last.listed ? this.context.focusedFrame() : undefined;
    const named = argument.startsWith('*') ? Number(await evaluator.integer(argument.slice(1))) : sites[0]?.entry;
    const address = named ?? (frame && !frame.position ? frame.pc : undefined);
    const exact = address === undefined ? undefined : (sites[0]?.code ?? symbols).lineAt(address);
    if (address !== undefined && !exact)
      return { lines: [`No line number information available for address ${text(address)}`] };
    const { file, line } = exact ?? (await this.place(argument));
    const all = exact ? [exact] : symbols.lineSpans(file.path, line);
    // As in GDB, the first run of instructions in each function stands for the line.
    const spans = all.filter(
      (span, index) => index === 0 || symbols.functionAt(span.start) !== symbols.functionAt(all[index - 1].start),
    );
    const subject = `Line ${line} of "${file.name}"`;
    if (spans.length > 0) {
      const lines = spans.map(
        ({ start, end }) => `${subject} starts at address ${text(start)} and ends at ${text(end)}.`,
      );
      return { lines, address: spans[0].start };
    }
    const next = this.firstCodeAfter(file, line);
    if (next === undefined) return { lines: [`Line number ${line} is out of range for "${file.name}".`] };
    return { lines: [`${subject} is at address ${text(next)} but contains no code.`], address: next };
  }

  private firstCodeAfter(file: SourceFile, line: number): number | undefined {
    const { symbols } = this.context;
    const [inFunction] = symbols.lineSites(file.path, line);
    if (inFunction) return inFunction.address;
    for (let slide = 1; slide <= LONGEST_SLIDE; slide++) {
      const later = line + slide;
      const [span] = symbols.lineSpans(file.path, later);
      if (span) return span.start;
    }
    return undefined;
  }

  private lines(named: SourceFile, from: number, to: number): string[] {
    // The file that was listed last may be that of an earlier build.
    const [file = named] = this.context.symbols.sourceFiles(named.path);
    const first = Math.max(from, 1);
    const source = sourceLines(file);
    if (!source) throw inspectionErrors.unreadableSource(first, file.name);
    if (first > source.length) throw inspectionErrors.pastEnd(first, file.name, source.length);
    const shown = source.slice(first - 1, Math.max(to, 0));
    this.last.listed = { file, first, last: first + shown.length - 1 };
    return shown.map((text, index) => `${first + index}\t${text}`);
  }

  private current(): ListedLine {
    if (this.last.listed) return { file: this.last.listed.file, line: this.last.listed.last };
    const { symbols } = this.context;
    const file = this.last.centre && symbols.sourceFiles(this.last.centre.path)[0];
    if (file && this.last.centre) return { file, line: this.last.centre.line };
    const kernels = symbols.codeObjects.flatMap((code) => code.image.codeObject.kernels.slice(0, 1));
    const position =
      this.context.focusedFrame()?.position ??
      kernels.flatMap(({ name }) => symbols.functionsNamed(name))[0]?.declaredAt ??
      pythonPosition(this.context.inferior, '');
    if (!position) throw inspectionErrors.noDefaultSource();
    return position;
  }

  /** `LINE`, `+OFFSET`, `FILE:LINE`, `FUNCTION`, `FILE:FUNCTION` or `*ADDRESS`. */
  private async place(text: string, origin?: ListedLine): Promise<ListedLine> {
    const { symbols, evaluator } = this.context;
    if (/^[-+]?\d*$/.test(text)) {
      const { file, line } = origin ?? this.current();
      return { file, line: Number(text) + (/^\d/.test(text) ? 0 : line) };
    }
    if (text.startsWith('*')) {
      const address = Number(await evaluator.integer(text.slice(1)));
      const span = symbols.lineAt(address);
      if (!span) throw inspectionErrors.noSourceFor(`address ${hex(address)}`);
      return { ...span, address };
    }
    const inPython = symbols.functionSites(text).length === 0 && pythonPosition(this.context.inferior, text);
    if (inPython) return inPython;
    const [, quotedFile, rest = text] = /^([^:]+):(?!:)\s*(.+)$/.exec(text) ?? [];
    const fileName = quotedFile?.replace(/^(['"])(.*)\1$/, '$2');
    const file = fileName === undefined ? undefined : symbols.sourceFiles(fileName)[0];
    const isLabelOf = (owner: string): boolean => symbols.functionSites(rest, owner).length > 0;
    if (fileName !== undefined && !file && !isLabelOf(fileName)) throw inspectionErrors.noSourceFile(fileName);
    if (file && /^\d+$/.test(rest)) return { file, line: Number(rest) };
    const [site] = symbols.functionSites(rest, fileName);
    if (!site) throw inspectionErrors.noFunction(rest);
    const isLabel = site.address !== site.function.bodyStart;
    const position = isLabel ? site.position : (site.function.declaredAt ?? site.position);
    if (!position) throw inspectionErrors.noSourceFor(rest);
    return position;
  }
}
