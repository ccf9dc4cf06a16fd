/** Kernel time under `debug` with a recording, beside that without one. */
import { geometricMean, targetFor, timeChecked } from './kernel-speed.ts';
import { debugging, onWavebreak } from './launch.ts';
import { figure, table } from './table.ts';
import { WORKLOADS } from './workloads.ts';

async function slowdown(kernel: string, target: string): Promise<number> {
  const problem = WORKLOADS[kernel].problem();
  const time = async (commands: readonly string[]): Promise<number> => {
    const launcher = await onWavebreak(`bench/kernels/${kernel}.cl`, target, debugging(commands));
    return Math.min(...(await timeChecked(launcher, kernel, problem)).milliseconds);
  };
  return (await time(['record', 'run'])) / (await time(['run']));
}

export async function recordTable(kernels: readonly string[], targets: readonly string[]): Promise<string> {
  const rows: number[][] = [];
  for (const kernel of kernels) {
    console.error(`recording ${kernel}`);
    const row = [];
    for (const target of targets) row.push(await slowdown(kernel, targetFor(kernel, target)));
    rows.push(row);
  }
  return table([
    ['Recorded / plain `debug`', ...targets],
    ...rows.map((row, index) => [WORKLOADS[kernels[index]].title, ...row.map(figure)]),
    ['Geometric mean', ...targets.map((_, column) => figure(geometricMean(rows.map((row) => row[column]))))],
  ]);
}
