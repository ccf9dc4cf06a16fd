/** `wavebreak run --core`. */

import { checkReplaceable } from '../common/replace-file.js';
import { shellQuote } from '../common/shell.js';
import type { DeviceStop } from '../gpu/contract.js';
import type { Client } from '../runtime/contract.js';
import { saveCore } from '../session/cores/save.js';
import { sourcesOf } from '../session/cores/sources.js';
import { activeLanes, lanesOf } from '../source/lanes.js';
import { say } from './exit.js';

function dump(path: string, command: string, { device, loadedCode, pid }: Client, stop?: DeviceStop): void {
  const { wave, fault } = stop?.kind === 'fault' ? stop : {};
  const lane = fault?.kind === 'memory' ? fault.lane : undefined;
  saveCore(path, {
    command,
    executable: pid === undefined ? undefined : `/proc/${pid}/exe`,
    cause: stop ? 'fault' : 'timeout',
    device,
    code: loadedCode,
    sources: sourcesOf(loadedCode),
    focus: wave && { wave, lane: lane ?? lanesOf(activeLanes(wave))[0] ?? 0 },
    faultOf: (each) => (each === wave ? fault : undefined),
  });
  say(`wrote a core. To open it: wavebreak debug --core ${shellQuote(path)}`);
}

/** Of a command's processes, the first in trouble gets `path`, and each later one has its pid added. */
export function dumpCoresTo(
  path: string,
  program: string,
  args: readonly string[],
): (client: Client, stop?: DeviceStop) => void {
  checkReplaceable(path);
  const dumped = new Set<Client>();
  return (client, stop) => {
    if (dumped.has(client)) return;
    const name = dumped.size === 0 ? path : `${path}.${client.pid}`;
    dumped.add(client);
    dump(name, [program, ...args].map(shellQuote).join(' '), client, stop);
  };
}
