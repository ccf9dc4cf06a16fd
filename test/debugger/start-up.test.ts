import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { lone, scenes } from './scenes.ts';

const root = mkdtempSync(join(tmpdir(), 'start-up-'));
after(() => rmSync(root, { recursive: true }));

/** Makes a home folder with these files, and returns a function that runs a batch in its folder "mon été". */
function homeWith(files) {
  const home = mkdtempSync(join(root, 'home-'));
  const cwd = join(home, 'mon été');
  mkdirSync(cwd);
  symlinkSync(cwd, join(home, 'link'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), text);
  }
  const env = { ...process.env, HOME: home, XDG_CONFIG_HOME: '' };
  return async (...flags) => wavebreak(['debug', '-batch', ...flags, ...(await lone())], { cwd, env });
}

test("start-up files and commands run in GDB's order", async () => {
  const run = homeWith({
    '.gdbearlyinit': 'echo early,',
    '.config/gdb/gdbinit': '\uFEFFecho home,\r\nadd-auto-load-safe-path ~/mon été\r\n',
    '.gdbinit': 'echo hidden by the other,',
    'mon été/.gdbinit': 'echo local,\ninfo line arms',
  });
  const commands = ['-ex', 'echo ex,', '-iex', 'echo iex,', '-eiex', 'echo eiex,'];
  assert.match((await run(...commands)).stdout, /^early,eiex,home,iex,local,Line \d+ of .*\nex,$/);
  assert.equal((await run('-nx', ...commands)).stdout, 'eiex,iex,ex,');
  assert.match((await run('-nh', '-iex', 'set auto-load safe-path /')).stdout, /^local,/);
});

test("a folder's .gdbinit runs only if the safe path covers it", async () => {
  const run = homeWith({ 'mon été/.gdbinit': 'echo [ran]' });
  const runsUnder = async (path, ...flags) =>
    (await run('-iex', `set auto-load safe-path ${path}`, ...flags)).stdout.includes('[ran]');
  const declined = await run();
  assert.match(declined.stderr, /\.gdbinit" auto-loading has been declined/);
  assert.match(declined.stdout, /^If you trust it.*\n\tadd-auto-load-safe-path .*\n$/);
  for (const path of ['~', '/nowhere:~/mon*/', '~/link']) assert.ok(await runsUnder(path), path);
  for (const path of ['~/mon', '/nowhere:']) assert.ok(!(await runsUnder(path)), path);
  assert.ok(!(await runsUnder('/', '-iex', 'set auto-load local-gdbinit off')));
});

test('an error in a start-up file ends that file alone', async () => {
  const { stdout, stderr, status } = await homeWith({ '.gdbinit': 'nonsense\necho never' })('-ex', 'echo goes on');
  assert.match(stderr, /\.gdbinit:1: .*Undefined command: "nonsense"/s);
  assert.deepEqual([stdout, status], ['goes on', 0]);
});

test("GDB's other flags are taken", async () => {
  const run = (...flags) => wavebreak(['debug', '-nx', ...flags]);
  const idle = ['-nw', '-data-directory', root, '--readnow', '-b', '9600', '--return-child-result'];
  const shown = await run(...idle, '-d', root, '--batch', '--eval', 'show directories', '--se', await scenes());
  assert.equal(shown.stdout, `Source directories searched: ${root}:$cdir:$cwd\n`);
  const expanded = await run('-batch', '-ex', 'show args', '--no-escape-args', await scenes(), '*.txt', '-x');
  assert.match(expanded.stdout, /is "\*\.txt -x"/);
  const commands = ['-ex', 'break 12', '-ex', 'run', ...(await lone())];
  assert.ok((await run('-f', '-batch', ...commands)).stdout.includes('\x1a\x1a/'));
  assert.equal((await run('-batch-silent', ...commands)).stdout, '');
  assert.match((await run('--configuration')).stdout, /--with-amd-dbgapi.*--with-python=/s);
  assert.match((await run('-tui')).stderr, /^wavebreak: --tui is not supported: .*--web/);
});

test('MI has a banner, and one setting behind each spelling of mi-async', async () => {
  const input = '-gdb-set mi-async on\nshow mi-async\nset target-async off\n-gdb-show mi-async\n';
  const { stdout } = await wavebreak(['debug', '-nx', '-i=mi'], { input });
  assert.match(stdout, /^~"GNU gdb .*asynchronous mode is on\..*\^done,value="off"/ms);
});
