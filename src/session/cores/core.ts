import { CodeObject } from '../../binary/code-object.js';
import { Source } from '../../binary/source.js';
import { lazy } from '../../common/collections.js';
import { DebugInfo } from '../../dwarf/debug-info.js';
import { Sections } from '../../dwarf/sections.js';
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
  /** The host's debug info, for the classes that the device's only declares. */
  hostTypes(): readonly DebugInfo[];
}

export function readCore(path: string): Core {
  const reader = new CoreReader(path);
  const { command, cause, focus, device, code, sources, hostTypes = [] } = reader.index;
  const savedInfos = lazy((): DebugInfo[] =>
    hostTypes.map((sections) => {
      const read = (wanted: string): Buffer | undefined => {
        const section = sections.find(({ name }) => name === wanted);
        return section && Buffer.from(reader.whole(section.bytes));
      };
      return new DebugInfo(new Sections(read), savedInfos);
    }),
  );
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
    hostTypes: savedInfos,
    sources: new Map(sources.map((source) => [source.path, new TextDecoder().decode(reader.whole(source.text))])),
  };
}
