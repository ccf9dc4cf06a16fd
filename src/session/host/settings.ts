/** Keeps gdb's settings in step with the session's, so that host threads follow them too. */

import { isDeepStrictEqual } from 'node:util';
import { quote } from '../../common/quote.js';
import { sourceSearch } from '../../source/symbols/source-search.js';
import type { Settings } from '../settings.js';
import { defaultSettings } from '../settings.js';
import type { HostView } from './view.js';

/** gdb's names for the settings that it has too. */
const NAMES: Partial<Record<keyof Settings, string>> = {
  followForkMode: 'follow-fork-mode',
  detachOnFork: 'detach-on-fork',
  followExecMode: 'follow-exec-mode',
  stopOnCodeObjects: 'stop-on-solib-events',
  language: 'language',
  printElements: 'print elements',
  printRepeats: 'print repeats',
  printPretty: 'print pretty',
  printMaxDepth: 'print max-depth',
  printArray: 'print array',
  printArrayIndexes: 'print array-indexes',
  printNullStop: 'print null-stop',
  printAddress: 'print address',
  printSymbol: 'print symbol',
  printAsmDemangle: 'print asm-demangle',
  printStaticMembers: 'print static-members',
  printObject: 'print object',
  printRawValues: 'print raw-values',
  printFrameArguments: 'print frame-arguments',
  printEntryValues: 'print entry-values',
  maxValueSize: 'max-value-size',
  outputRadix: 'output-radix',
  listSize: 'listsize',
  disassembleNextLine: 'disassemble-next-line',
};

/** A value as GDB's `set` takes it and its `show` gives it. */
export function settingText(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'on' : 'off';
  return value === Number.POSITIVE_INFINITY ? 'unlimited' : String(value);
}

/** Throws if gdb refuses the value. */
export async function sendSetting(host: HostView, key: keyof Settings, value: unknown): Promise<void> {
  if (key === 'skips') await sendSkips(host, value as Settings['skips']);
  else if (NAMES[key]) await host.console(`set ${NAMES[key]} ${value === 'hip' ? 'c++' : settingText(value)}`);
}

/** Brings a new gdb up to date. */
export async function sendAllSettings(host: HostView, settings: Settings): Promise<void> {
  const gdbDefaults: Settings = { ...defaultSettings(), printAsmDemangle: false };
  for (const [key, usual] of Object.entries(gdbDefaults) as [keyof Settings, unknown][]) {
    if (!isDeepStrictEqual(settings[key], usual)) await sendSetting(host, key, settings[key]);
  }
  await sendSourceSearch(host);
}

export async function sendSourceSearch(host: HostView): Promise<void> {
  await host.mi('-environment-directory', '-r', ...sourceSearch.directories.map(quote));
  await host.tryConsole('unset substitute-path');
  for (const rule of sourceSearch.substitutions) {
    const paths = rule.map((path) => `"${(path || '/').replace(/["\\]/g, '\\$&')}"`);
    await host.tryConsole(`set substitute-path ${paths.join(' ')}`);
  }
}

export async function sendWorkingFolder(host: HostView): Promise<void> {
  await host.mi('-environment-cd', quote(process.cwd()));
}

async function sendSkips(host: HostView, skips: Settings['skips']): Promise<void> {
  await host.tryConsole('skip delete');
  for (const skip of skips.filter(({ enabled }) => enabled)) {
    const file = skip.file && `-${skip.fileIsGlob ? 'g' : ''}file ${JSON.stringify(skip.file)}`;
    const name = skip.function && `-${skip.functionIsPattern ? 'r' : ''}function ${JSON.stringify(skip.function)}`;
    await host.tryConsole(['skip', file, name].filter(Boolean).join(' '));
  }
}
