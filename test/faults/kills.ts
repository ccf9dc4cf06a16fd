// Kills one part of a run at a random moment, and looks at what is left.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { family } from '../processes/programs.ts';
import { follow } from '../support/cli.ts';
import { fromRoot } from '../support/paths.ts';
import { seededRandom } from '../support/random.ts';

const HANG_MILLISECONDS = 60_000;
const LATEST_MILLISECONDS = 1500;

/** The test's own folder, and what HIP's compiler library leaves when the program is killed. */
const NOT_OURS = /^(state|comgr-.*)$/;

/** The first stays at the prompt, where the terminal is raw, and the others in a kernel that never ends. */
const COMMANDS = [
  'debug -q -ex "break hog" -ex run --args',
  'debug -q -ex run --args',
  'run',
  'check --kinds=-deadlock',
];

/** Those that have `folder` as their TMPDIR. */
function processesIn(folder) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      if (!readFileSync(`/proc/${pid}/environ`, 'latin1').includes(`TMPDIR=${folder}\0`)) return [];
      return [{ pid: Number(pid), words: readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0') }];
    } catch {
      return [];
    }
  });
}

function send(pid, signal) {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

async function eventually(what, look) {
  for (const end = Date.now() + HANG_MILLISECONDS; Date.now() < end; await sleep(20)) {
    const found = look();
    if (found) return found;
  }
  assert.fail(what());
}

export function planOf(seed) {
  const random = seededRandom(seed);
  const victim = ['program', 'gdb', 'worker', 'wavebreak'][seed % 4];
  const command = random.pick(victim === 'gdb' ? COMMANDS.slice(0, 2) : COMMANDS);
  const signal = victim === 'wavebreak' ? random.pick(['SIGKILL', 'SIGTERM', 'SIGHUP']) : 'SIGKILL';
  return { victim, command, signal, delay: random.below(LATEST_MILLISECONDS) };
}

export async function killAndLook({ victim, command, signal, delay }) {
  const folder = mkdtempSync(join(tmpdir(), 'kills-'));
  const doom = victim === 'worker' ? `--import "$ROOT/test/faults/doomed-worker.mjs"` : '';
  const wavebreak = `TMPDIR="$FOLDER" "$NODE" ${doom} "$ROOT/dist/cli/main.js" ${command} "$PROGRAM" hog`;
  const script = `trap : INT; stty -g; ${wavebreak}; echo "ended $?"; until [ -e "$FOLDER/looked" ]; do sleep 0.02; done; stty -g`;
  const variables = { FOLDER: folder, NODE: process.execPath, ROOT: fromRoot(), PROGRAM: await family(), DELAY: delay };
  const terminal = spawn('script', ['-qefc', script, '/dev/null'], {
    env: { ...process.env, ...variables, SHELL: '/bin/sh', XDG_STATE_HOME: `${folder}/state` },
  });
  const [closed, output] = [once(terminal, 'close'), follow(terminal.stdout)];
  let seen = '';
  terminal.stdin.on('error', () => {});
  terminal.stdout.on('data', (text) => {
    seen += text;
  });
  const left = () => processesIn(folder).map(({ words }) => words.join(' ').slice(0, 200));
  try {
    if (victim !== 'worker') {
      const name = { program: 'family', gdb: 'gdb', wavebreak: basename(process.execPath) }[victim];
      const find = () => processesIn(folder).find(({ words }) => basename(words[0]) === name);
      const { pid } = await eventually(() => `no ${victim} started:\n${seen}`, find);
      await sleep(delay);
      send(pid, signal);
    }
    const asksToQuit = command.startsWith('debug') && victim !== 'wavebreak';
    await eventually(
      () => `it hangs:\n${seen}`,
      () => {
        if (asksToQuit && /\(wavebreak\) (\S\[\d+G)?$/.test(seen) && (victim !== 'worker' || /doomed/.test(seen)))
          terminal.stdin.write('set confirm off\nquit\n');
        // Without gdb, the kernel goes on for ever.
        if (victim === 'gdb' && /has run for.*\s*$/.test(seen)) terminal.stdin.write('\x03');
        return /ended \d+/.test(seen);
      },
    );
    await eventually(
      () => `processes are left:\n${left().join('\n')}`,
      () => left().length === 0,
    );
    assert.deepEqual(
      readdirSync(folder).filter((name) => !NOT_OURS.test(name)),
      [],
    );
    writeFileSync(join(folder, 'looked'), '');
    const [before, after] = (await output()).match(/[\da-f]+(:[\da-f]+){20,}/g);
    // Only the user's shell can mend that, and a janitor would race with its line editor.
    const hadNoChance = victim === 'wavebreak' && signal === 'SIGKILL' && command.includes('break');
    if (!hadNoChance) assert.equal(after, before, 'the terminal is not restored');
    if (victim === 'worker') assert.match(seen, /doomed/);
    assert.doesNotMatch(seen, /^\s+at .*:\d+:\d+/m);
  } finally {
    for (const { pid } of processesIn(folder)) send(pid, 'SIGKILL');
    terminal.kill('SIGKILL');
    await closed;
    rmSync(folder, { recursive: true });
  }
}
