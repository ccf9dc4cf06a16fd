import { hex } from '../../common/hex.js';
import type { Inferior } from '../../session/inferior.js';
import type { Session } from '../../session/session.js';
import type { Fields } from '../output.js';
import { groupOf } from './threads.js';

/** The host's shared libraries, then the loaded code objects. */
export function libraryFields({ host }: Session, inferior: Inferior): Fields[] {
  const onHost = (inferior.live && host?.librariesOf(groupOf(inferior))) || [];
  const onDevice = inferior.code.list().map(({ uri, symbols: { textRange } }): [string, Fields[]] => {
    return [uri, [{ from: hex(textRange.start, 16), to: hex(textRange.end, 16) }]];
  });
  return [...onHost, ...onDevice].map(([id, ranges]) => ({
    id,
    'target-name': id,
    'host-name': id,
    'symbols-loaded': 1,
    'thread-group': groupOf(inferior),
    ranges,
  }));
}
