/** A session's side of cores: saving the current inferior's device, and taking a saved one as that inferior. */
import type { Client } from '../../runtime/contract.js';
import { useSavedSources } from '../../source/symbols/source-text.js';
import { signalOf } from '../control/signals.js';
import { errors as sessionErrors } from '../errors.js';
import type { Session } from '../session.js';
import { chooseLane, type WaveEntry } from '../thread-list.js';
import type { Core } from './core.js';
import { errors } from './errors.js';
import { saveCore } from './save.js';
import type { SavedDevice } from './saved-device.js';
import { sourcesOf } from './sources.js';

/** Returns how many waves it has saved. */
export function saveSessionCore(session: Session, path: string, command: string): number {
  const { inferior, threads, device, focus } = session;
  if (!inferior.live) throw errors.noProcess();
  if (!session.settings.nonStop && session.control.isRunning()) throw sessionErrors.programRunning();
  const code = inferior.client?.loadedCode ?? [];
  return session.whilePaused(() => {
    const thread = focus?.thread;
    saveCore(path, {
      command: inferior.core?.command ?? command,
      executable: inferior.executable,
      cause: 'request',
      device,
      code,
      sources: sourcesOf(code),
      focus: thread?.kind === 'wave' && thread.state !== 'exited' ? thread : undefined,
      faultOf: (wave) => threads.known(wave)?.fault,
      laneOf: (wave) => threads.known(wave)?.lane,
    });
    return threads.residentWaves().length;
  });
}

function clientOf({ code }: Core, device: SavedDevice): Client {
  const ignore = (): void => {};
  return { device, loadedCode: code, observe: ignore, deliverFault: ignore, terminate: ignore };
}

function restoreThreads(session: Session, core: Core, device: SavedDevice): void {
  const { threads } = session;
  for (const thread of threads.residentWaves()) chooseLane(thread);
  let focused: WaveEntry | undefined;
  for (const wave of device.waves()) {
    if (wave.fault) threads.entryOf(wave).fault = wave.fault;
    if (wave.chosenLane !== undefined) threads.entryOf(wave).lane = wave.chosenLane;
    if (wave.id !== core.focus?.wave) continue;
    focused = Object.assign(threads.entryOf(wave), { lane: core.focus.lane });
  }
  const all = threads.numberedWaves;
  // In a hang, a wave that waits for the others is of less interest than they are.
  const thread = focused ?? all.find(({ fault }) => fault) ?? all.find(({ wave }) => !wave.atBarrier) ?? all[0];
  if (!thread) return;
  const { fault } = thread;
  threads.setFocus(thread);
  const reason = fault ? ({ kind: 'signal', signal: signalOf(fault), fault } as const) : ({ kind: 'paused' } as const);
  session.lastStop = { kind: 'stopped', thread, reason, switched: true };
}

/** It takes the place of what the current inferior runs, and stays until that is killed or run again. */
export async function openCore(session: Session, core: Core): Promise<void> {
  const { inferior, whyNoHost } = session;
  await inferior.kill();
  await inferior.begin(({ cleanUps }) => {
    const noHost = errors.noHostCode();
    const forgetSources = useSavedSources(core.sources);
    cleanUps.push(forgetSources, inferior.code.useSavedTypes(core.hostTypes), () => {
      if (session.whyNoHost === noHost) session.whyNoHost = whyNoHost;
    });
    if (!session.host) session.whyNoHost = noHost;
    inferior.core = core;
    if (!core.device) return;
    inferior.connect(clientOf(core, core.device));
    restoreThreads(session, core, core.device);
  });
}
