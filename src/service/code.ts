/** Machine code. Where an answer is undefined, the code is the host's, and gdb has to be asked. */

import { attempt } from '../common/user-error.js';
import type { Context } from '../session/context.js';
import type { CodeRow } from '../session/host/model.js';
import { deviceCodeAt, deviceRows, rowsBefore, rowsFrom } from '../session/inspection/code-rows.js';
import {
  type DisassemblyStyle,
  functionAround,
  functionDump,
  nextLineDump,
  rangeDump,
} from '../session/inspection/disassembly.js';
import type { FunctionSymbol } from '../source/symbols/model.js';
import type { Address } from '../source/values/model.js';
import { globalAddress } from '../source/values/pointers.js';
import type { Expressions } from './expressions.js';

/** The function that holds an address or a line, or else a range. Addresses are expressions. */
export type CodeChoice =
  { readonly address: string; readonly end?: string } | { readonly file: string; readonly line: number };

export class Code {
  constructor(
    private readonly context: Context,
    private readonly expressions: Expressions,
  ) {}

  /** Up to `count` instructions from an address on, on either side. */
  from(address: number, count: number): Promise<CodeRow[]> {
    return rowsFrom(this.context, address, count);
  }

  before(address: number, count: number): Promise<CodeRow[]> {
    return rowsBefore(this.context, address, count);
  }

  async rows(choice: CodeChoice): Promise<CodeRow[] | undefined> {
    const { context } = this;
    const rowsOf = (symbol?: FunctionSymbol): CodeRow[] | undefined =>
      symbol?.ranges.flatMap((range) => deviceRows(context, symbol.code, range));
    if ('file' in choice) {
      const [site] = context.symbols.lineSites(choice.file, choice.line);
      return rowsOf(site?.function.code.functionAt(site.address));
    }
    const at = async (expression: string): Promise<number> =>
      Number((await this.expressions.address(expression)).offset);
    const start = await (context.host ? attempt(() => at(choice.address)) : at(choice.address));
    const code = start === undefined ? undefined : deviceCodeAt(context, start);
    if (!code || start === undefined) return undefined;
    return choice.end === undefined
      ? rowsOf(code.functionAt(start))
      : deviceRows(context, code, { start, end: await at(choice.end) });
  }

  /** The address that an expression gives, or the text that gdb must be given. gdb would decode device code as x86. */
  async locate(expression: string, isCode: boolean): Promise<Address | string> {
    const { expressions, context } = this;
    const text = await expressions.forHost(expression);
    if (text === undefined) return expressions.deviceAddress(expression);
    const address = isCode && context.device ? await attempt(() => expressions.integer(expression)) : undefined;
    return address !== undefined && context.symbols.codeAt(Number(address))?.loadBias ? globalAddress(address) : text;
  }

  /** The lines of `disassemble`. `style` is asked for only once the code is known to be the device's. */
  async listing(target: string, style: () => DisassemblyStyle): Promise<string[] | undefined> {
    const { evaluator, symbols, host } = this.context;
    const environment = evaluator.environment();
    if (target === '') {
      const isHosts = host && !environment.place && !environment.whyNoLane;
      return isHosts ? undefined : functionDump(environment, functionAround(environment, undefined), style());
    }
    const holdersOfLabel = (label: string): FunctionSymbol[] =>
      symbols.labelsNamed(label).flatMap(({ code, entry }) => code.functionAt(entry) ?? []);
    const name = target.replace(/^'(.*)'$/, '$1');
    const [named] = /^[A-Za-z_:]/.test(name) ? [...symbols.functionsNamed(name), ...holdersOfLabel(name)] : [];
    if (named && (environment.place || named.isKernel || (await evaluator.concernsDevice(name.replace(/\(.*/, ''))))) {
      return functionDump(environment, named, style());
    }
    const [, first = target, plus, second] = /^(.*),\s*(\+?)([^,<>()]*|[^,]*\))$/.exec(target) ?? [];
    const origin = await this.locate(first, true);
    if (typeof origin === 'string') return undefined;
    const start = Number(origin.offset);
    if (second === undefined) return functionDump(environment, functionAround(environment, start), style());
    const end = Number(await evaluator.integer(second)) + (plus ? start : 0);
    return rangeDump(environment, { start, end }, style());
  }

  /** What `set disassemble-next-line` adds to a stop. */
  nextLine(): string[] {
    return nextLineDump(this.context.evaluator.environment());
  }
}
