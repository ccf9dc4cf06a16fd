/** A session's side of cores: saving an inferior's device, and taking a saved one as an inferior. */

import type { Client } from '../../runtime/contract.js';
import { useSavedSources } from '../../source/symbols/source-text.js';
import { signalOf } from '../control/signals.js';
import { errors as sessionErrors } from '../errors.js';
import type { HostSlot } from '../host/slot.js';
import type { Inferior } from '../inferior.js';
import type { Lifecycle } from '../lifecycle.js';
import type { SessionState } from '../state.js';
import type { Focus, WaveThread } from '../threads.js';
import type { Core } from './core.js';
import { errors } from './errors.js';
import { saveCore } from './save.js';
import type { SavedDevice } from './saved-device.js';
import { sourcesOf } from './sources.js';

interface Needs extends Pick<SessionState, 'settings' | 'recent' | 'threads'> {
  readonly hosts: HostSlot;
  readonly lifecycle: Lifecycle;
}

/** Returns how many waves it has saved. */
export function saveSessionCore(
  { settings, threads }: Needs,
  { inferior, thread }: Focus,
  path: string,
  command: string,
): number {
  const { device } = inferior;
  if (!inferior.live) throw errors.noProcess();
  if (!settings.nonStop && inferior.isRunning) throw sessionErrors.programRunning();
  const code = inferior.client?.loadedCode ?? [];
  return inferior.whilePaused(() => {
    saveCore(path, {
      command: inferior.core?.command ?? command,
      executable: inferior.executable,
      cause: 'request',
      device,
      code,
      sources: sourcesOf(code),
      focus: thread?.kind === 'wave' && thread.state !== 'exited' ? thread : undefined,
      faultOf: (wave) => threads.known(inferior, wave)?.fault,
      laneOf: (wave) => threads.known(inferior, wave)?.lane,
    });
    return threads.residentWaves(inferior).length;
  });
}

function clientOf({ code }: Core, device: SavedDevice): Client {
  const ignore = (): void => {};
  return { device, loadedCode: code, observe: ignore, deliverFault: ignore, terminate: ignore };
}

function restoreThreads({ threads, recent }: Needs, inferior: Inferior, core: Core, device: SavedDevice): void {
  for (const thread of threads.residentWaves(inferior)) thread.chooseLane();
  let focused: WaveThread | undefined;
  for (const wave of device.waves()) {
    if (wave.fault) threads.threadOf(inferior, wave).fault = wave.fault;
    if (wave.chosenLane !== undefined) threads.threadOf(inferior, wave).lane = wave.chosenLane;
    if (wave.id !== core.focus?.wave) continue;
    focused = Object.assign(threads.threadOf(inferior, wave), { lane: core.focus.lane });
  }
  const all = threads.numberedWaves(inferior);
  // In a hang, a wave that waits for the others is of less interest than they are.
  const thread = focused ?? all.find(({ fault }) => fault) ?? all.find(({ wave }) => !wave.atBarrier) ?? all[0];
  if (!thread) return;
  const { fault } = thread;
  threads.select(thread);
  const reason = fault ? ({ kind: 'signal', signal: signalOf(fault), fault } as const) : ({ kind: 'paused' } as const);
  recent.stop = { kind: 'stopped', thread, reason, switched: true };
}

/** The core takes the place of what the inferior runs, and stays until that is killed or run again. */
export async function openCore(needs: Needs, inferior: Inferior, core: Core): Promise<void> {
  const { hosts, lifecycle } = needs;
  const { whyNone } = hosts;
  await lifecycle.kill(inferior);
  await lifecycle.begin(inferior, ({ cleanUps }) => {
    const noHost = errors.noHostCode();
    const forgetSources = useSavedSources(core.sources);
    cleanUps.push(forgetSources, inferior.code.useSavedTypes(core.hostTypes), () => {
      if (hosts.whyNone === noHost) hosts.whyNone = whyNone;
    });
    if (!hosts.current) hosts.whyNone = noHost;
    inferior.core = core;
    if (!core.device) return;
    lifecycle.connect(inferior, clientOf(core, core.device));
    restoreThreads(needs, inferior, core, core.device);
  });
}
