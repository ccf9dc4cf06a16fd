/** The program instances of a Triton kernel. Each is a work-group, and its first wave stands for it. */
import type { Thread } from '../../service/index.js';
import type { Command, Interpreter } from '../command.js';
import { errors } from '../errors.js';
import { type Row, tableText } from '../present/columns.js';
import { frameText } from '../present/frames.js';
import { instanceOf } from '../present/threads.js';
import { showCurrentThread, switchTo } from './threads.js';

function leaders({ service }: Interpreter): Thread[] {
  const waves = service.threads.waves(service.selection.inferior);
  const found = waves.filter(
    (thread, index) => !thread.wave?.sharesBlockWith(waves[index - 1]?.wave) && instanceOf(thread),
  );
  if (found.length === 0) throw errors.noInstances();
  return found;
}

function listInstances(interpreter: Interpreter): void {
  const selected = interpreter.service.selection.thread?.wave;
  const rows = leaders(interpreter).flatMap(({ id, wave }): Row[] => {
    if (!wave) return [];
    const cells = [`(${wave.block.join(', ')})`, id, frameText(interpreter, wave.ownFrame())];
    return [{ current: wave.sharesBlockWith(selected), cells }];
  });
  interpreter.out.write(tableText(['Program', 'Thread', 'Frame'], rows));
}

async function selectInstance(interpreter: Interpreter, argument: string): Promise<void> {
  if (!argument) return showCurrentThread(interpreter);
  const words = argument
    .replace(/^\((.*)\)$/, '$1')
    .trim()
    .split(/\s*,\s*|\s+/);
  if (words.length > 3 || !words.every((word) => /^\d+$/.test(word))) throw errors.badInstance();
  const [x, y = 0, z = 0] = words.map(Number);
  const resident = leaders(interpreter);
  const leader = resident.find(({ wave }) => `${wave?.block}` === `${[x, y, z]}`);
  if (leader) return switchTo(interpreter, leader);
  const grid = instanceOf(resident[0])?.grid ?? [];
  const name = `(${[x, y, z].join(', ')})`;
  throw [x, y, z].some((id, axis) => id >= grid[axis]) ? errors.outsideGrid(name, grid) : errors.absentInstance(name);
}

export const INSTANCE_COMMANDS: readonly Command[] = [
  {
    name: 'instance',
    category: 'threads',
    usage: '[X[,Y[,Z]]]',
    summary: 'Move the focus to a program instance of a Triton kernel, by its program id.',
    run: selectInstance,
  },
  {
    name: 'info instances',
    category: 'threads',
    summary: 'List the program instances of a Triton kernel that are on the device, and the statement of each.',
    run: listInstances,
  },
];
