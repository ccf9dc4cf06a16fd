/** The device functions that `step` passes over: those of the runtime's headers, and those that `skip` names. */

import { posix } from 'node:path';
import type { FunctionSymbol, Symbols } from '../../source/symbols/model.js';

export interface Skip {
  readonly number: number;
  readonly enabled: boolean;
  /** A path or its last components. With `fileIsGlob`, `*` and `?` match within a component. */
  readonly file?: string;
  readonly fileIsGlob: boolean;
  readonly function?: string;
  readonly functionIsPattern: boolean;
}

const RUNTIME_HEADER = /\/include\/hip\/|\/lib\/clang\/[^/]+\/include\/|\/include\/cuda_wrappers\//;

export function isWorthEntering(
  symbols: Symbols,
  settings: { readonly stepIntoHeaders: boolean; readonly skips: readonly Skip[] },
  callee: FunctionSymbol,
): boolean {
  const path = (callee.declaredAt ?? symbols.lineAt(callee.entry))?.file.path;
  if (path === undefined || (!settings.stepIntoHeaders && RUNTIME_HEADER.test(path))) return false;
  return !settings.skips.some((skip) => skip.enabled && namesFile(skip, path) && namesFunction(skip, callee));
}

function namesFile({ file, fileIsGlob }: Skip, path: string): boolean {
  if (file === undefined) return true;
  const wildcards: Record<string, string> = fileIsGlob ? { '*': '[^/]*', '?': '[^/]' } : {};
  const source = posix.normalize(file).replace(/[^\w/]/g, (mark) => wildcards[mark] ?? `\\${mark}`);
  return new RegExp(`(^|/)${source}$`).test(path);
}

function namesFunction(skip: Skip, { name, signature }: FunctionSymbol): boolean {
  if (skip.function === undefined) return true;
  return skip.functionIsPattern ? new RegExp(skip.function).test(signature) : [name, signature].includes(skip.function);
}
