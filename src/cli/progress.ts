/**
 * Says how far a long dispatch has got, if a person is watching. It writes whole lines, further and further apart, as
 * the program shares the terminal and would run into a line that is drawn over.
 */
import type { DispatchProgress } from '../gpu/contract.js';
import type { Client } from '../runtime/contract.js';
import { kernelName } from '../runtime/running-kernels.js';

const LOOK_MILLISECONDS = 500;

/** How long a dispatch runs before it is first spoken of, and the longest silence. */
const FIRST_SECONDS = 2;
const LONGEST_SECONDS = 30;

function durationText(seconds: number): string {
  return seconds < 120 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`;
}

function progressText(client: Client, { dispatch, groups, started, done }: DispatchProgress, seconds: number): string {
  const share = `${done.toLocaleString('en')} of ${groups.toLocaleString('en')} work-groups`;
  // Until the first ones to start are long gone, the rate says little.
  const left = done > 2 * (started - done) ? `, about ${durationText((seconds * (groups - done)) / done)} left` : '';
  const name = kernelName(client, dispatch);
  return `${name} has run for ${durationText(seconds)}: ${share} done (${Math.floor((100 * done) / groups)}%)${left}`;
}

export interface Watched {
  clients(): Iterable<Client>;
  /** The time that a dispatch spends at a stop does not count. */
  isRunning(client: Client): boolean;
  say(line: string): void;
}

export function showProgress({ clients, isRunning, say }: Watched): void {
  if (!process.stderr.isTTY) return;
  /** The seconds that each dispatch has been seen to run. */
  let ages = new Map<string, number>();
  let silence = FIRST_SECONDS;
  let silentFor = 0;
  let lastLook = performance.now();
  const look = (): void => {
    const seconds = (performance.now() - lastLook) / 1000;
    lastLook = performance.now();
    const open = [...clients()].flatMap((client) =>
      (client.device.progress?.() ?? []).map((progress) => {
        const key = `${client.pid} ${progress.dispatch.id}`;
        // One that is new has begun at some time since the last look.
        const age = (ages.get(key) ?? 0) + (isRunning(client) ? seconds / (ages.has(key) ? 1 : 2) : 0);
        return { client, progress, key, age };
      }),
    );
    ages = new Map(open.map(({ key, age }) => [key, age]));
    const [oldest] = open.filter(({ client }) => isRunning(client)).sort((a, b) => b.age - a.age);
    silentFor = oldest ? silentFor + seconds : 0;
    if (!oldest || oldest.age < FIRST_SECONDS || silentFor < silence) return;
    say(progressText(oldest.client, oldest.progress, oldest.age));
    silence = Math.min(silence * 1.5, LONGEST_SECONDS);
    silentFor = 0;
  };
  setInterval(look, LOOK_MILLISECONDS).unref();
}
