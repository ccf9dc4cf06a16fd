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

async function measure(kernel: string, targets: readonly string[], peers: readonly Peer[]): Promise<Row> {
  const { title, wave64Target, problem: makeProblem } = WORKLOADS[kernel];
  const [source, problem] = [`bench/kernels/${kernel}.cl`, makeProblem()];
  const own = [];
  for (const column of targets) {
    const target = column === 'gfx906' ? (wave64Target ?? column) : column;
    const launcher = await onWavebreak(source, target, ['--jobs', '1', '--stats']);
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
  const means = targets.map((_, i) => ratios.reduce((product, row) => product * row[i], 1) ** (1 / rows.length));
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
