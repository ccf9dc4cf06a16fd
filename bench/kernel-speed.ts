/** Kernel time on one thread, on wavebreak and on its peers. */
import { type Launcher, onPeer, onWavebreak, PEERS, type Peer, type Timing, timeLaunches } from './launch.ts';
import { figure, table } from './table.ts';
import { type Problem, WORKLOADS } from './workloads.ts';

interface Row {
  readonly title: string;
  readonly own: readonly { readonly first: number; readonly best: number; readonly instructions: number }[];
  readonly peers: readonly number[];
}

/** Throws unless the result is right. */
export async function timeChecked(launcher: Launcher, kernel: string, problem: Problem): Promise<Timing> {
  const timing = await timeLaunches(launcher, kernel, problem);
  const { expected, tolerance = 0 } = problem;
  const result = expected instanceof Int32Array ? new Int32Array(timing.result) : new Float32Array(timing.result);
  const wrong = expected.findIndex((value, i) => !(Math.abs(value - result[i]) <= tolerance));
  if (wrong < 0) return timing;
  throw new Error(`${launcher.command.join(' ')}\n${kernel}[${wrong}] is ${result[wrong]}, not ${expected[wrong]}`);
}

export function targetFor(kernel: string, wanted: string): string {
  return wanted === 'gfx906' ? (WORKLOADS[kernel].wave64Target ?? wanted) : wanted;
}

export function geometricMean(values: readonly number[]): number {
  return values.reduce((product, value) => product * value, 1) ** (1 / values.length);
}

async function measure(kernel: string, targets: readonly string[], peers: readonly Peer[]): Promise<Row> {
  const { title, problem: makeProblem } = WORKLOADS[kernel];
  const [source, problem] = [`bench/kernels/${kernel}.cl`, makeProblem()];
  const own = [];
  for (const column of targets) {
    const target = targetFor(kernel, column);
    const launcher = await onWavebreak(source, target, ['run', '--jobs', '1', '--stats']);
    const { milliseconds, stderr } = await timeChecked(launcher, kernel, problem);
    const total = Number(/([\d,]+) (?:wave )?instructions/.exec(stderr)?.[1].replaceAll(',', ''));
    own.push({ first: milliseconds[0], best: Math.min(...milliseconds), instructions: total / launcher.repeats });
  }
  const peerTimes = [];
  for (const peer of peers) {
    peerTimes.push(Math.min(...(await timeChecked(onPeer(source, peer), kernel, problem)).milliseconds));
  }
  return { title, own, peers: peerTimes };
}

function ownTable(rows: readonly Row[], targets: readonly string[]): string {
  const heading = targets.flatMap((target) => [`${target}, ms`, 'first launch, ms', 'M instructions/s']);
  const cells = (row: Row): string[] =>
    row.own.flatMap(({ best, first, instructions }) => [best, first, instructions / best / 1000].map(figure));
  return table([['Kernel', ...heading], ...rows.map((row) => [row.title, ...cells(row)])]);
}

/** Ratios are turned so that they are usually above one: PoCL is faster than wavebreak, and Oclgrind slower. */
function peerTable(rows: readonly Row[], targets: readonly string[], peer: Peer, index: number): string {
  const { title } = PEERS[peer];
  const isFaster = peer === 'pocl';
  const ratios = rows.map((row) => row.own.map(({ best }) => (best / row.peers[index]) ** (isFaster ? 1 : -1)));
  const means = targets.map((_, i) => geometricMean(ratios.map((row) => row[i])));
  return table([
    [
      'Kernel',
      `${title}, ms`,
      ...targets.map((target) => (isFaster ? `${target} / ${title}` : `${title} / ${target}`)),
    ],
    ...rows.map((row, i) => [row.title, figure(row.peers[index]), ...ratios[i].map(figure)]),
    ['Geometric mean', '', ...means.map(figure)],
  ]);
}

export async function kernelTables(
  kernels: readonly string[],
  targets: readonly string[],
  peers: readonly Peer[],
): Promise<string[]> {
  const rows: Row[] = [];
  for (const kernel of kernels) {
    console.error(`timing ${kernel}`);
    rows.push(await measure(kernel, targets, peers));
  }
  return [ownTable(rows, targets), ...peers.map((peer, index) => peerTable(rows, targets, peer, index))];
}
