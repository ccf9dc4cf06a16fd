import { CodeObject } from '../../binary/code-object.js';
import { Source } from '../../binary/source.js';
import type { DebugInfo } from '../../dwarf/debug-info.js';
import { isBuiltByTriton, TritonCode } from '../triton/code.js';
import { LoadedCode } from './code-symbols.js';
import { CodeImage } from './image.js';
import type { CodeSymbols, ProgramSymbols } from './model.js';
import { CodeSet } from './program-symbols.js';

export { demangle, waveName } from './demangle.js';
export { sourceLines, sourcePath } from './source-text.js';

/**
 * Reads nothing until asked. Call `loadedAt` on the result for a loaded code object. `others` is the debug info of the
 * rest of the program.
 */
export function readSymbols(
  code: CodeObject | Uint8Array,
  warn?: (message: string) => void,
  others?: () => Iterable<DebugInfo>,
): CodeSymbols {
  const codeObject = code instanceof CodeObject ? code : new CodeObject(Source.fromBytes(code, 'The code object'));
  const image = new CodeImage(codeObject, warn, others);
  return isBuiltByTriton(codeObject) ? new TritonCode(image, 0) : new LoadedCode(image, 0);
}

/** The same code at the same place, with nothing known of it but its bytes. */
export function withoutSymbols({ image, loadBias }: CodeSymbols): CodeSymbols {
  return new LoadedCode(new CodeImage(image.codeObject, undefined, undefined, true), loadBias);
}

export function programSymbols(codeObjects: readonly CodeSymbols[] = []): ProgramSymbols {
  return new CodeSet(codeObjects);
}
