/** `npm run bench`. It prints the tables of docs/performance.md, which describes the method. */
import { cpus } from 'node:os';
import { Argument, Command, Option } from 'commander';
import { accessTable } from './access-speed.ts';
import { checkTable } from './check-speed.ts';
import { EVERYDAY, everydayTable } from './everyday-speed.ts';
import { kernelTables } from './kernel-speed.ts';
import { PEERS, type Peer } from './launch.ts';
import { MEASURES } from './measures.ts';
import { opcodeTables } from './opcode-speed.ts';
import { recordTable } from './record-speed.ts';
import { table } from './table.ts';
import { TRITON, tritonTable } from './triton-speed.ts';
import { WORKLOADS } from './workloads.ts';

const GROUPS: Readonly<Record<string, string[]>> = {
  kernels: Object.keys(WORKLOADS),
  everyday: Object.keys(EVERYDAY),
  triton: Object.keys(TRITON),
  accesses: ['accesses'],
  opcodes: ['opcodes'],
  measures: Object.keys(MEASURES),
};
const MODES = ['run', 'check', 'record'];

async function measuresTable(names: readonly string[]): Promise<string> {
  const rows = [['Measure', 'Result']];
  for (const name of names) {
    console.error(`measuring ${name}`);
    const { title, take } = MEASURES[name];
    const result = await take().catch((error: Error) => {
      console.error(error.message);
      process.exitCode = 1;
      return 'failed';
    });
    rows.push([title, result]);
  }
  return table(rows);
}

interface Options {
  readonly gpu?: string[];
  readonly without: string[];
  readonly under: string[];
  readonly opcode?: string;
}

async function bench(chosen: readonly string[], options: Options): Promise<void> {
  const names = chosen.flatMap((name) => GROUPS[name] ?? name);
  const among = (known: object): string[] => names.filter((name) => name in known);
  const [kernels, everyday, triton, measures] = [WORKLOADS, EVERYDAY, TRITON, MEASURES].map(among);
  const peers = (Object.keys(PEERS) as Peer[]).filter((peer) => !options.without.includes(peer));
  console.log(`${cpus()[0].model}, ${cpus().length} cores, Node ${process.versions.node}.`);
  if (kernels.length > 0) {
    const { gpu = ['gfx906', 'gfx1100'], under } = options;
    if (under.includes('run')) console.log(`\n${(await kernelTables(kernels, gpu, peers)).join('\n\n')}`);
    if (under.includes('check')) console.log(`\n${await checkTable(kernels, gpu, peers.includes('oclgrind'))}`);
    if (under.includes('record')) console.log(`\n${await recordTable(kernels, gpu)}`);
  }
  const targets = options.gpu ?? ['gfx942', 'gfx1100'];
  if (everyday.length > 0) console.log(`\n${await everydayTable(everyday, targets)}`);
  if (triton.length > 0) console.log(`\n${await tritonTable(triton, targets)}`);
  if (names.includes('accesses')) console.log(`\n${await accessTable(options.gpu ?? ['gfx950', 'gfx1201'])}`);
  if (measures.length > 0) console.log(`\n${await measuresTable(measures)}`);
  if (names.includes('opcodes')) console.log(`\n${opcodeTables(targets, options.opcode).join('\n\n')}`);
}

await new Command('npm run bench --')
  .addArgument(
    new Argument('[names...]', 'what to time')
      .choices([...new Set(Object.entries(GROUPS).flat(2))])
      .default(Object.keys(GROUPS)),
  )
  .option('--gpu <targets...>', 'the targets (default: gfx1100, and gfx906 for OpenCL or gfx942 for the rest)')
  .addOption(new Option('--without <peers...>', 'leave peers out').choices(Object.keys(PEERS)).default([]))
  .addOption(new Option('--under <modes...>', 'how the kernels run').choices(MODES).default(MODES))
  .option('--opcode <pattern>', 'time and list only the opcodes that match')
  .action(bench)
  .parseAsync()
  .catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
