/** The device functions that `step` passes over: those of library headers, and those that `skip` names. */

import { posix } from 'node:path';
import { isEmptyHelper, isLibraryFunction, sourcePathOf } from '../../source/symbols/library-code.js';
import type { FunctionSymbol } from '../../source/symbols/model.js';
import { isTritonLibrary } from '../../source/triton/python-source.js';

export interface Skip {
  readonly number: number;
  readonly enabled: boolean;
  /** A path or its last components. With `fileIsGlob`, `*` and `?` match within a component. */
  readonly file?: string;
  readonly fileIsGlob: boolean;
  readonly function?: string;
  readonly functionIsPattern: boolean;
}

/** `step` stops in a function, or passes through it to the functions that it calls, or skips it with all of those. */
export type StepTreatment = 'stop' | 'pass' | 'skip';

export function treatmentOf(
  settings: { readonly stepIntoHeaders: boolean; readonly skips: readonly Skip[] },
  callee: FunctionSymbol,
): StepTreatment {
  const path = sourcePathOf(callee);
  if (path === undefined || isTritonLibrary(path)) return 'skip';
  if (settings.skips.some((skip) => skip.enabled && namesFile(skip, path) && namesFunction(skip, callee)))
    return 'skip';
  if (settings.stepIntoHeaders) return 'stop';
  return isLibraryFunction(callee) || isEmptyHelper(callee) ? 'pass' : 'stop';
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
