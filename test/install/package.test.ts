// The tarball, laid out as npm would install it. matrix.ts has npm do so, which takes the network and minutes.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { codeBlocks } from '../support/manual.ts';
import { fromRoot, ROOT } from '../support/paths.ts';
import { run, Stranger } from './stranger.ts';

const stranger = new Stranger();
const installed = join(stranger.project, 'node_modules/wavebreak');
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

// No script may run: they would build dist anew, under the feet of other tests.
const pack = ['pack', '--json', '--script-shell=/bin/true', '--pack-destination', stranger.home];
const [{ filename }] = JSON.parse((await run('npm', pack, { cwd: ROOT })).stdout);
mkdirSync(installed, { recursive: true });
await run('tar', ['-xf', join(stranger.home, filename), '-C', installed, '--strip-components=1']);
for (const [path, { dev, optional }] of Object.entries(readJson(fromRoot('package-lock.json')).packages)) {
  // koffi holds a library for each of many systems.
  const filter = (file) => !/koffi\/(vendor|build\/koffi\/(?!linux_x64))/.test(file);
  if (path && !dev && !optional) cpSync(fromRoot(path), join(stranger.project, path), { recursive: true, filter });
}
await stranger.moveIn();

test('the package has its commands, its page and its libraries, and no install script', async () => {
  const { bin, scripts } = readJson(join(installed, 'package.json'));
  assert.deepEqual(
    Object.keys(scripts).filter((name) => /^(pre|post)?install$/.test(name)),
    [],
  );
  for (const path of Object.values(bin)) assert.match(readFileSync(join(installed, path), 'utf8'), /^#!.*node\n/);
  assert.match(readFileSync(join(installed, 'dist/web/page/index.html'), 'utf8'), /<title>/);
  const bare = 'node=$(command -v node); PATH=/nowhere; $node node_modules/wavebreak/dist/cli/main.js doctor';
  assert.match(await stranger.types(bare), /^ok +HSA library: .*node_modules\/wavebreak\/dist\/native/m);
});

test("the library's example passes, and so do its types", async () => {
  await stranger.usesLibrary();
  const misuse = "// @ts-expect-error\nlaunch('scale.cl', { grid: 'one', block: 1 });\n";
  writeFileSync(join(stranger.project, 'typed.mts'), codeBlocks('docs/library.md', 'js')[0] + misuse);
  const flags = [
    '--noEmit',
    '--strict',
    '--module',
    'nodenext',
    '--lib',
    'es2022',
    '--skipLibCheck',
    '--types',
    'node',
  ];
  const tsc = [...flags, '--typeRoots', fromRoot('node_modules/@types'), 'typed.mts'];
  await run(fromRoot('node_modules/.bin/tsc'), tsc, { cwd: stranger.project }).catch(({ stdout }) =>
    assert.fail(stdout),
  );
});
