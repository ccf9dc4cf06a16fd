/** Kernel time under `check`, beside `run --jobs 1` and Oclgrind's race detector. */
import { geometricMean, targetFor, timeChecked } from './kernel-speed.ts';
import { type Launcher, onPeer, onWavebreak } from './launch.ts';
import { figure, table } from './table.ts';
import { WORKLOADS } from './workloads.ts';

/** For each target: its milliseconds, how many times those of `run`, and how many times fewer than Oclgrind's. */
async function measure(kernel: string, targets: readonly string[], withOclgrind: boolean): Promise<number[]> {
  const [source, problem] = [`bench/kernels/${kernel}.cl`, WORKLOADS[kernel].problem()];
  const time = async (launcher: Launcher): Promise<number> =>
    Math.min(...(await timeChecked(launcher, kernel, problem)).milliseconds);
  const peer = onPeer(source, 'oclgrind');
  const oclgrind =
    withOclgrind && (await time({ ...peer, environment: { ...peer.environment, OCLGRIND_DATA_RACES: '1' } }));
  const cells = [];
  for (const column of targets) {
    const target = targetFor(kernel, column);
    const plain = await time(await onWavebreak(source, target, ['run', '--jobs', '1']));
    const checked = await time(await onWavebreak(source, target, ['check']));
    cells.push(checked, checked / plain, ...(oclgrind ? [oclgrind / checked] : []));
  }
  return cells;
}

export async function checkTable(
  kernels: readonly string[],
  targets: readonly string[],
  withOclgrind: boolean,
): Promise<string> {
  const rows: number[][] = [];
  for (const kernel of kernels) {
    console.error(`checking ${kernel}`);
    rows.push(await measure(kernel, targets, withOclgrind));
  }
  const heading = targets.flatMap((target) => [
    `${target}, ms`,
    'check / run',
    ...(withOclgrind ? ['Oclgrind / check'] : []),
  ]);
  return table([
    ['Kernel under `check`', ...heading],
    ...rows.map((row, index) => [WORKLOADS[kernels[index]].title, ...row.map(figure)]),
    ['Geometric mean', ...heading.map((_, column) => figure(geometricMean(rows.map((row) => row[column]))))],
  ]);
}
