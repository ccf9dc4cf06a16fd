import { CodeObject } from '../../binary/code-object.js';
import { Source } from '../../binary/source.js';
import type { LoadedCode } from '../../runtime/contract.js';
import { CoreReader } from './container.js';
import type { CoreIndex } from './format.js';
import { SavedDevice } from './saved-device.js';
import { SavedMemory } from './saved-memory.js';

/** An open core, in the shapes that the debugger knows from a live program. */
export interface Core extends Pick<CoreIndex, 'command' | 'cause' | 'focus'> {
  readonly path: string;
  readonly device?: SavedDevice;
  readonly code: readonly LoadedCode[];
  readonly sources: ReadonlyMap<string, string>;
}

export function readCore(path: string): Core {
  const reader = new CoreReader(path);
  const { command, cause, focus, device, code, sources } = reader.index;
  return {
    path,
    command,
    cause,
    focus,
    device: device && new SavedDevice(reader, new SavedMemory(reader), device),
    code: code.map(({ uri, loadBias, start, end, isInternal, elf }) => ({
      ...{ uri, loadBias, isInternal, range: { start, end } },
      codeObject: new CodeObject(Source.fromBytes(reader.whole(elf), `A code object in ${path}`)),
    })),
    sources: new Map(sources.map((source) => [source.path, new TextDecoder().decode(reader.whole(source.text))])),
  };
}
