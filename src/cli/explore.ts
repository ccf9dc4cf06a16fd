/**
 * `wavebreak run --explore`. Each seed's run is compared with one in the natural order. Before a difference counts,
 * both are run again: what changes then is due to the host, as a printed time is, and not to the schedule.
 */

import { isSameFile } from '../common/file-identity.js';
import { shellQuote } from '../common/shell.js';
import { argumentFiles, savedFiles } from '../session/overwrites.js';
import { errors } from './errors.js';
import { ExitStatus, exit, exitOnEndingSignal, onEndingSignal, say, statusOfSignal } from './exit.js';
import { addNoise, excerpts, firstDifference, type LineDifference, type Noise } from './output-difference.js';
import { prepareRun } from './prepare-run.js';
import type { PlainRunOptions } from './requests.js';
import { flagsOf, type Trial, TrialRunner } from './trial-runner.js';

const OUTPUTS = ['stdout', 'stderr', 'buffers'] as const;
const SEEDS = 2 ** 32;
const SHOWN_NOISE = 3;

type Output = (typeof OUTPUTS)[number];

interface Difference {
  readonly seed: number;
  readonly trial: Trial;
  readonly lines?: LineDifference & { readonly output: Output };
  /** A second run with the seed differed too. */
  readonly repeats?: boolean;
}

class Exploration {
  private readonly noise: Record<Output, Noise> = { stdout: new Map(), stderr: new Map(), buffers: new Map() };

  constructor(
    private readonly runner: TrialRunner,
    private readonly options: PlainRunOptions,
    private readonly natural: Trial,
  ) {}

  async trySeed(seed: number, { wantsOrder }: { wantsOrder: boolean }): Promise<Difference | undefined> {
    const trial = await this.run(seed);
    const suspected = this.compare(seed, trial);
    if (!suspected || (!wantsOrder && this.isOnlyOrder(suspected))) return undefined;
    this.learnNoise(this.natural, await this.run(undefined));
    if (!this.compare(seed, trial)) return undefined;
    const again = await this.run(seed);
    this.learnNoise(trial, again);
    const difference = this.compare(seed, trial);
    return difference && { ...difference, repeats: this.compare(seed, again) !== undefined };
  }

  isOnlyOrder({ trial, lines }: Difference): boolean {
    return trial.status === this.natural.status && lines?.onlyOrder === true;
  }

  describe({ seed, trial, lines, repeats }: Difference): string[] {
    const { natural } = this;
    const details: string[] = [];
    if (trial.status !== natural.status) details.push(`the status is ${trial.status}, not ${natural.status}`);
    if (lines) {
      const [expected, actual] = excerpts(lines);
      const what = lines.onlyOrder ? `the same lines in another order, from line ${lines.line}` : `line ${lines.line}`;
      details.push(lines.output === 'buffers' ? 'a buffer, past what is printed:' : `${lines.output}, ${what}:`);
      details.push(`  with no seed: ${expected}`, `  ${`with seed ${seed}:`.padEnd(13)} ${actual}`);
    }
    if (trial.status !== natural.status) details.push(...trial.messages.split('\n').filter(Boolean));
    if (!repeats)
      details.push('A second run with this seed did not differ, so the timing of the host has a part in it.');
    return [`seed ${seed} differs from the run with no seed`, ...details.map((line) => `  ${line}`)];
  }

  describeNoise(): string[] {
    const lines = OUTPUTS.flatMap((output) =>
      Array.from(this.noise[output].keys(), (index) => {
        const [text] = excerpts({ expected: this.natural.outputs[output][index] });
        return `  ${output}, line ${index + 1}: ${text}`;
      }),
    );
    const more = lines.length > SHOWN_NOISE ? [`  and ${lines.length - SHOWN_NOISE} more`] : [];
    const heading = 'in these lines, the words that vary even with one schedule were not compared:';
    return lines.length > 0 ? [heading, ...lines.slice(0, SHOWN_NOISE), ...more] : [];
  }

  private run(seed: number | undefined): Promise<Trial> {
    return this.runner.run({ ...this.options, seed, save: undefined, stats: undefined });
  }

  private compare(seed: number, trial: Trial): Difference | undefined {
    const found = OUTPUTS.flatMap((output) => {
      const lines = firstDifference(this.natural.outputs[output], trial.outputs[output], this.noise[output]);
      return lines ? [{ ...lines, output }] : [];
    });
    const lines = found.find(({ onlyOrder }) => !onlyOrder) ?? found[0];
    return lines || trial.status !== this.natural.status ? { seed, trial, lines } : undefined;
  }

  private learnNoise(first: Trial, second: Trial): void {
    if (first.status !== second.status) return;
    for (const output of OUTPUTS) addNoise(this.noise[output], first.outputs[output], second.outputs[output]);
  }
}

function debugCommand(command: string, args: readonly string[], options: PlainRunOptions, seed?: number): string {
  const { explore, jobs, core, stats, save, seed: first, ...kept } = options;
  const program = args.length > 0 ? ['--args', command, ...args] : [command];
  return ['wavebreak', 'debug', ...flagsOf({ seed, ...kept }), ...program].map(shellQuote).join(' ');
}

export async function explore(command: string, args: string[], given: PlainRunOptions): Promise<number> {
  if ((given.jobs ?? 1) > 1) throw errors.exploreWithJobs();
  exitOnEndingSignal();
  const options = { ...given, jobs: 1 };
  const { explore: count = 0, seed: first = 1 } = options;
  const program = await prepareRun(command, args, options);
  const inPlace = savedFiles(program).find(({ path }) =>
    argumentFiles(program).some(({ file }) => isSameFile(path, file)),
  );
  if (inPlace) throw errors.exploreInPlace(inPlace.path);
  const runner = new TrialRunner(command, program, args);
  const wayOn = (seed?: number): string => `  To debug it: ${debugCommand(command, args, options, seed)}`;

  let seed: number | undefined;
  onEndingSignal((signal) => {
    say(`stopped in the run with ${seed === undefined ? 'no seed' : `seed ${seed}`}\n${wayOn(seed)}`);
    void exit(statusOfSignal(signal));
  });
  const natural = await runner.run({ ...options, seed }, { echoes: true });
  if (natural.status === ExitStatus.refused && natural.messages) return natural.status;

  const exploration = new Exploration(runner, options, natural);
  let found: Difference | undefined;
  // Kernels that print come out in another order with any seed, which must not hide a wrong result.
  for (let tried = 0; tried < count && (!found || exploration.isOnlyOrder(found)); tried++) {
    seed = (first + tried) % SEEDS;
    const difference = await exploration.trySeed(seed, { wantsOrder: !found });
    if (!difference || (found && exploration.isOnlyOrder(difference))) continue;
    found = difference;
    say([...exploration.describe(found), wayOn(seed)].join('\n'));
  }
  const noise = exploration.describeNoise();
  if (noise.length > 0) say(noise.join('\n'));
  const seeds = count === 1 ? `seed ${first}` : `seeds ${first} to ${seed}`;
  if (!found) say(`${seeds} gave the same status and output as the run with no seed`);
  else if (exploration.isOnlyOrder(found)) say(`${seeds} changed nothing but the order of lines`);
  return found ? found.trial.status || 1 : natural.status;
}
