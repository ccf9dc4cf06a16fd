/** Everything that is timed apart from the kernels: start-up, latency, idleness, scaling and the debugger. */
import { buildKernel, generatedSource } from '../test/support/toolchain.ts';
import { timeChecked } from './kernel-speed.ts';
import { debugging, onWavebreak } from './launch.ts';
import { plainFmaSpeed, productSpeeds } from './matrix-speed.ts';
import { markedLine, type ProbeOptions, type ProbeResult, peakMegabytes, percentOfCore, probe } from './probe.ts';
import { figure } from './table.ts';

export interface Measure {
  readonly title: string;
  take(): Promise<string>;
}

/** Work-groups of 256 that make a million work-items. */
const MILLION = ['churn', '4096'];

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

function best({ times }: ProbeResult): number {
  return Math.min(...times);
}

function timesOf({ lines }: ProbeResult, pattern: RegExp): number[] {
  const found = lines.filter(({ text }) => pattern.test(text));
  if (found.length === 0) throw new Error(`No line matches ${pattern}:\n${lines.map(({ text }) => text).join('\n')}`);
  return found.map(({ at }) => at);
}

type Trial = () => Promise<ProbeResult>;

/** A shared machine's speed drifts from second to second, so the two sides take turns and the middle ratio counts. */
async function ratio(numerator: Trial, denominator: Trial): Promise<string> {
  const ratios = [];
  for (let round = 0; round < 7; round++) ratios.push(best(await numerator()) / best(await denominator()));
  return `${figure(median(ratios))}x (${figure(Math.min(...ratios))} to ${figure(Math.max(...ratios))})`;
}

function twoThreads(): Promise<string> {
  return ratio(
    () => probe(MILLION),
    () => probe(MILLION, { command: ['run', '--jobs', '2'] }),
  );
}

function idleBreakpoint(): Promise<string> {
  const debugged = async (): Promise<ProbeResult> => {
    const result = await probe(MILLION, { command: debugging([`break ${markedLine('no work-item')}`, 'run']) });
    timesOf(result, /exited normally/);
    return result;
  };
  return ratio(debugged, () => probe(MILLION));
}

async function trivialProgram(): Promise<string> {
  const runs = [];
  for (let run = 0; run < 5; run++) runs.push(await probe(['nothing'], { command: ['run'], sample: peakMegabytes }));
  const seconds = median(runs.map((run) => run.elapsed)) / 1000;
  return `${figure(seconds)} s, ${figure(median(runs.map((run) => run.sampled)))} MB`;
}

const ANSWER = 'kernel void answer(global int *out) { *out = 42; }\n';

async function secondsBesideOtherKernels(count: number): Promise<number> {
  const filler = (index: number): string => `kernel void filler${index}() { __asm(".fill 25000, 4, 0xbf800000"); }\n`;
  const fillers = Array.from({ length: count }, (_, index) => filler(index)).join('');
  const source = generatedSource('large.cl', fillers + ANSWER);
  const launcher = { ...(await onWavebreak(source, 'gfx906', ['run'])), repeats: 1 };
  const problem = { grid: [1, 1], block: [1, 1], args: [Int32Array.of(0)], expected: Int32Array.of(42) } as const;
  const seconds = [];
  for (let run = 0; run < 3; run++) {
    const start = performance.now();
    await timeChecked(launcher, 'answer', problem);
    seconds.push((performance.now() - start) / 1000);
  }
  return median(seconds);
}

async function tenTimesTheGrid(): Promise<string> {
  const small = await probe(['churn', '2000'], { sample: peakMegabytes });
  const large = await probe(['churn', '20000'], { sample: peakMegabytes });
  return `${figure(best(large) / best(small))}x, ${Math.max(0, Math.round(large.sampled - small.sampled))} MB more`;
}

/** How the peak of wavebreak itself grows from a tenth of the count to all of it, under each command. */
async function growthOver(situation: string, count: number, ...args: string[]): Promise<string> {
  const commands = [['run'], debugging(['run']), ['check', '--suppress', 'leak', '--output', '/dev/null']];
  const results = [];
  for (const command of commands) {
    const sample = ([own]: readonly number[]): number => peakMegabytes([own]);
    const peak = async (times: number): Promise<number> =>
      (await probe([situation, String(times), ...args], { command, sample })).sampled;
    results.push(Math.max(0, Math.round((await peak(count)) - (await peak(count / 10)))));
  }
  return `${results.join(', ')} MB more`;
}

const ANSWERED = 'echo answered\\n';

function hundredTimes(command: string): string[] {
  return Array.from({ length: 100 }, () => [command, ANSWERED]).flat();
}

function latency(result: ProbeResult): string {
  const answers = timesOf(result, /^answered$/);
  const waits = answers.slice(1).map((at, index) => at - answers[index]);
  return `${figure(median(waits))} ms, at worst ${figure(Math.max(...waits))} ms`;
}

async function nextLatency(): Promise<string> {
  const start = [`break ${markedLine('before the loop')}`, 'run', 'delete'];
  const command = debugging([...start, ...hundredTimes('next'), 'kill']);
  return latency(await probe(['churn', '16'], { command, level: 0 }));
}

async function reverseNextLatency(): Promise<string> {
  const start = ['record', `break ${markedLine('after the loop')} if index == 999999`, 'run', 'delete', 'info record'];
  const command = debugging([...start, ANSWERED, ...hundredTimes('reverse-next'), 'kill']);
  const result = await probe(MILLION, { command, level: 0 });
  timesOf(result, /^The recording holds \d{9,} instructions/);
  return latency(result);
}

async function rareCondition(): Promise<string> {
  const command = debugging([
    `break ${markedLine('every work-item')} if index == 999999`,
    'run',
    'print index',
    'kill',
  ]);
  const result = await probe(['haystack'], { command, level: 0 });
  return `${figure((timesOf(result, /= 999999$/)[0] - timesOf(result, /^launching$/)[0]) / 1000)} s`;
}

async function shadowForEachByte(): Promise<string> {
  const [small, large] = [16, 80];
  const growth = async (command: readonly string[]): Promise<number> => {
    const peak = async (mebibytes: number): Promise<number> =>
      (await probe(['touch', String(mebibytes)], { command, sample: peakMegabytes })).sampled;
    return (await peak(large)) - (await peak(small));
  };
  const checked = await growth(['check', '--suppress', 'leak', '--output', '/dev/null']);
  const extra = checked - (await growth(['run', '--jobs', '1']));
  return `${figure((extra * 1e6) / ((large - small) * 2 ** 20))} bytes`;
}

async function processorShare(situation: string): Promise<string> {
  return `${figure((await probe([situation], { command: ['run'], sample: percentOfCore })).sampled)}%`;
}

/** The probe times batches of `count`. */
async function microsecondsEach(args: readonly string[], count: number, options?: ProbeOptions): Promise<string> {
  return figure((1000 * median((await probe([...args, String(count)], options)).times)) / count);
}

async function smallCopies(toolchain: ProbeOptions['toolchain']): Promise<string> {
  const results = [];
  for (const kind of ['1', '2', '3']) results.push(await microsecondsEach(['copies', kind], 100, { toolchain }));
  return `${results.join(', ')} µs`;
}

export const MEASURES: Readonly<Record<string, Measure>> = {
  threads: { title: 'Two threads against one', take: twoThreads },
  breakpoint: {
    title: '`debug` with a breakpoint that is not hit',

    take: idleBreakpoint,
  },
  launch: {
    title: 'Launching and synchronising an empty kernel',

    take: async () => `${figure(1000 * median((await probe(['launches'])).times))} µs`,
  },
  'copies-hip5': { title: 'A small `hipMemcpy` in HIP 5: to, from, on the device', take: () => smallCopies('debian') },
  'copies-hip6': { title: 'The same in HIP 6', take: () => smallCopies('newer') },
  registered: {
    title: "One lane's access to registered memory",
    take: async () => `${await microsecondsEach(['registered'], 10_000)} µs`,
  },
  f16: { title: 'f16 matrix instructions: gfx942 32 and 16, gfx1100, gfx1201', take: () => productSpeeds('f16') },
  bf16: { title: 'The same for bf16', take: () => productSpeeds('bf16') },
  fma: { title: 'A plain loop of FMAs in WebAssembly', take: plainFmaSpeed },
  trivial: { title: 'A trivial HIP program, start to exit', take: trivialProgram },
  large: {
    title: 'First launch from a 100 MB code object',

    take: async () =>
      `${figure((await secondsBesideOtherKernels(1000)) - (await secondsBesideOtherKernels(0)))} s more`,
  },
  idle: { title: 'An idle program', take: () => processorShare('nothing') },
  sleeping: {
    title: 'A kernel whose waves only sleep',

    take: () => processorShare('doze'),
  },
  grid: { title: 'Ten times the grid', take: tenTimesTheGrid },
  repeats: {
    title: '100,000 launches: `run`, `debug`, `check`',

    take: () => growthOver('repeat', 100_000),
  },
  modules: {
    title: '1,000 module loads: `run`, `debug`, `check`',

    take: async () => growthOver('modules', 1000, await buildKernel(generatedSource('answer.cl', ANSWER))),
  },
  next: { title: '`next` in a kernel', take: nextLatency },
  reverse: { title: '`reverse-next` after 100 million instructions', take: reverseNextLatency },
  condition: { title: 'A condition true for one work-item in a million', take: rareCondition },
  shadow: { title: 'Memory that `check` adds for a byte touched', take: shadowForEachByte },
};
