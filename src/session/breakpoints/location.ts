/** GDB's ways to name a place in the code, and the device addresses that they stand for. */

import { basename } from 'node:path';
import { isInArena } from '../../common/addresses.js';
import type { UserError } from '../../common/user-error.js';
import type { BreakpointSite, FunctionSymbol, Symbols } from '../../source/symbols/model.js';
import type { Context } from '../context.js';
import { errors } from '../errors.js';
import type { Inferior } from '../inferior.js';
import type { LocationSpec } from './model.js';
import { scriptsOf } from './python-locations.js';

const EXPLICIT_OPTION = /-(source|function|line)\s+("[^"]*"|'[^']*'|\S+)/g;

const NAME_AND_OFFSET = /^&?([A-Za-z_][\w:]*)(?:\s*\+\s*(\d+|0x[\da-fA-F]+))?$/;

/** The limit is in lines, and is more than any comment above a function takes. */
export const LONGEST_SLIDE = 200;

export async function parseLocation(context: Context, text: string): Promise<LocationSpec> {
  if (text === '') return currentLocation(context);
  if (text.startsWith('*')) return addressLocation(context, text);
  const { file, rest } = splitLocation(text);
  if (rest === '') throw errors.badLocation(text);
  if (rest.startsWith('-') && !/^-\d+$/.test(rest)) return { kind: 'host', text };
  if (!/^[+-]?\d+$/.test(rest)) return { kind: 'function', name: rest, file, text };
  if (file !== undefined) return { kind: 'line', file, line: Number(rest), text };
  const base = await defaultPosition(context);
  const line = /^\d/.test(rest) ? Number(rest) : base.line + Number(rest);
  return { kind: 'line', file: base.path, line, isBare: true, text: `${basename(base.path)}:${line}` };
}

export function sitesOf(symbols: Symbols, spec: LocationSpec): BreakpointSite[] {
  if (spec.kind === 'line') return symbols.lineSites(spec.file, spec.line);
  if (spec.kind === 'function') return symbols.functionSites(spec.name, spec.file);
  if (spec.kind === 'symbol')
    return symbolsNamed(symbols, spec.name).flatMap(({ code, entry }) => sitesAt(code, entry + spec.offset));
  return spec.kind === 'address' && isInArena(spec.address) ? sitesAt(symbols, spec.address) : [];
}

function sitesAt(symbols: Symbols, address: number): BreakpointSite[] {
  const [level] = symbols.levelsAt(address);
  return level ? [{ address, ...level }] : [];
}

function symbolsNamed(symbols: Symbols, name: string): FunctionSymbol[] {
  return [...symbols.functionsNamed(name), ...symbols.labelsNamed(name)];
}

/** The first later line that has device code, if there is one up to `lastLine`. */
export function slideToDevice({ code }: Inferior, spec: LocationSpec, lastLine: number): LocationSpec | undefined {
  if (spec.kind !== 'line') return undefined;
  for (let slide = 1; slide <= Math.min(lastLine - spec.line, LONGEST_SLIDE); slide++) {
    const line = spec.line + slide;
    if ([code.loaded, code.held].some((symbols) => symbols.lineSites(spec.file, line).length > 0))
      return { ...spec, line };
  }
  return undefined;
}

export async function deviceAddressesOf(context: Context, text: string): Promise<number[]> {
  const { loaded } = context.inferior.code;
  const spec = await parseLocation(context, text);
  const sites = sitesOf(loaded, spec);
  if (sites.length === 0) throw missingPart(loaded, spec) ?? errors.notInDeviceCode(text);
  return sites.map((site) => site.address);
}

/** Why a location has no sites, if its file or its function is known on the device. */
export function missingPart(symbols: Symbols, spec: LocationSpec): UserError | undefined {
  if (spec.kind === 'line' && symbols.sourceFiles(spec.file).length > 0)
    return errors.noLine(spec.line, spec.isBare ? undefined : spec.file);
  if (spec.kind === 'function' && spec.file && symbols.functionSites(spec.file).length > 0)
    return errors.noLabel(spec.name, spec.file);
  return undefined;
}

function splitLocation(text: string): { file?: string; rest: string } {
  const options = Object.fromEntries(
    [...text.matchAll(EXPLICIT_OPTION)].map(([, name, value]) => [name, unquote(value)]),
  );
  if (options.line ?? options.function) return { file: options.source, rest: options.line ?? options.function };
  const whole = unquote(text.replace(/^-q(ualified)?\s+(::)?/, '::'));
  const parts = /^("[^"]*"|'[^']*'|[^:]+):(?!:)(.*)$/.exec(whole);
  return parts ? { file: unquote(parts[1].trim()), rest: unquote(parts[2].trim()) } : { rest: whole };
}

export function unquote(text: string): string {
  return /^("[^"]*"|'[^']*')$/.test(text) ? text.slice(1, -1) : text;
}

async function currentLocation(context: Context): Promise<LocationSpec> {
  const frame = context.focusedFrame();
  if (frame) return { kind: 'address', address: frame.pc, text: `*0x${frame.pc.toString(16)}` };
  if (!context.focus.thread) throw errors.noDefaultLocation();
  return addressLocation(context, '*$pc');
}

async function addressLocation(context: Context, text: string): Promise<LocationSpec> {
  const expression = text.slice(1).trim();
  const onDevice = context.focus.thread?.kind === 'wave' || !context.host;
  if (
    !onDevice &&
    !/^(0x[\da-f]+|\d+|\$\w*)$/i.test(expression) &&
    !(await context.evaluator.concernsDevice(expression))
  ) {
    return { kind: 'host', text };
  }
  const [, name, offset = 0] = NAME_AND_OFFSET.exec(expression) ?? [];
  const { loaded, held } = context.inferior.code;
  if (name && symbolsNamed(loaded, name).length === 0 && symbolsNamed(held, name).length > 0)
    return { kind: 'symbol', name, offset: Number(offset), text };
  const address = Number(await context.evaluator.integer(expression));
  return { kind: 'address', address, text: `*0x${address.toString(16)}` };
}

/** The file of a bare line number: that of the frame in focus, else of `main`, else of the first kernel. */
async function defaultPosition(context: Context): Promise<{ path: string; line: number }> {
  const thread = context.focus.thread;
  const position = thread?.kind === 'wave' && thread.state === 'stopped' ? context.focusedFrame()?.position : undefined;
  if (position) return { path: position.file.path, line: position.line };
  if (context.lastSource) return context.lastSource;
  const [script] = scriptsOf(context.inferior);
  if (script) return { path: script.path, line: 1 };
  const current = await context.host?.currentSource();
  if (current) return current;
  const { code, program } = context.inferior;
  const kernels = program?.codeObjects().flatMap((object) => object.kernels) ?? [];
  const declared = kernels.flatMap(({ name }) => code.held.functionsNamed(name)[0]?.declaredAt ?? [])[0];
  const file = declared?.file ?? code.current.sourceFiles()[0];
  if (!file) throw errors.noSourceFile();
  return { path: file.path, line: declared?.line ?? 1 };
}
