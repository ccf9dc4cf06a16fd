/** Times every kind of access in a loop of its own, so that one which is far slower than the median stands out. */
import { setFlagsFromString } from 'node:v8';
import { ACCESS_KINDS, type AccessKind } from '../test/memory/access-kinds.ts';
import { AccessLoops } from '../test/memory/access-loops.ts';
import { figure, table } from './table.ts';

const [RUNS, TURNS] = [15, 1000];

/** Returns the nanoseconds of one turn of each loop. */
async function timeKinds(target: string): Promise<Map<AccessKind, number>> {
  const loops = await AccessLoops.create(target, ACCESS_KINDS);
  const times = new Map<AccessKind, number>();
  for (let run = 0; run < RUNS; run++) {
    for (const kind of loops.kinds) {
      loops.prepare(kind);
      if (!loops.run(1)) throw new Error(`${kind.title} takes the slow path on ${target}`);
      const start = performance.now();
      loops.run(TURNS);
      times.set(kind, Math.min(((performance.now() - start) * 1e6) / TURNS, times.get(kind) ?? Infinity));
    }
  }
  return times;
}

export async function accessTable(targets: readonly string[]): Promise<string> {
  // A run is too short to wait until V8 finds the code hot.
  setFlagsFromString('--no-liftoff');
  const columns: { times: Map<AccessKind, number>; median: number }[] = [];
  for (const target of targets) {
    console.error(`timing accesses on ${target}`);
    const times = await timeKinds(target);
    const perWord = [...times].map(([{ words }, time]) => time / words).sort((a, b) => a - b);
    columns.push({ times, median: perWord[perWord.length >> 1] });
  }
  const cells = (kind: AccessKind): string[] =>
    columns.flatMap(({ times, median }) => {
      const time = times.get(kind);
      return time === undefined ? ['', ''] : [time, time / kind.words / median].map(figure);
    });
  const timed = ACCESS_KINDS.filter((kind) => columns.some(({ times }) => times.has(kind)));
  return table([
    ['Access', ...targets.flatMap((target) => [`${target}, ns`, 'a word / median'])],
    ...timed.map((kind) => [kind.title, ...cells(kind)]),
    ['Median, for each word', ...columns.flatMap(({ median }) => [figure(median), ''])],
  ]);
}
