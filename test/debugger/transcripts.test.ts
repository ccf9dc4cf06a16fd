import { test } from 'node:test';
import { buildHip, buildKernel, TOOLCHAIN_TARGETS } from '../support/toolchain.ts';
import { checkTranscript } from '../support/transcript.ts';
import { PROGRAMS, scenes } from './scenes.ts';

const play = (name, args, options = {}) => checkTranscript(`test/debugger/transcripts/${name}.txt`, args, options);

for (const target of TOOLCHAIN_TARGETS.newer) {
  test(`tour on ${target} at -O0`, async () => play('tour', [await scenes(target)]));
  test(`tour on ${target} at -O2`, async () => play('optimised', [await scenes(target, { level: 2 })]));
}

const TOPICS = {
  breakpoints: 'gfx90a',
  stepping: 'gfx1030',
  locking: 'gfx90a',
  redirects: 'gfx1030',
  waves: 'gfx906',
  lanes: 'gfx906',
  'non-stop': 'gfx1030',
  watchpoints: 'gfx1100',
  'watch-conditions': 'gfx906',
  faults: 'gfx906',
  host: 'gfx906',
  'machine-code': 'gfx942',
};

for (const [topic, target] of Object.entries(TOPICS)) {
  test(`${topic} on ${target}`, async () => play(topic, [await scenes(target)]));
}

test('code objects that come and go', async () => {
  const MODULE = await buildKernel(`${PROGRAMS}/arms.cl`);
  const PLUGIN = await buildHip(`${PROGRAMS}/plugin.hip`, { flags: ['-shared', '-fPIC'] });
  await play('modules', [await scenes()], { env: { MODULE, PLUGIN } });
});

test('a program without debug info', async () =>
  play('no-debug-info', [await scenes('gfx906', { level: 2, flags: ['-g0'] })]));

test('an OpenCL kernel with no host program', () =>
  play('lone-kernel', `${PROGRAMS}/arms.cl --grid 1 --block 32 --arg int[32]=iota --arg int[32]`.split(' ')));

test('arithmetic exceptions', () =>
  play('exceptions', `${PROGRAMS}/ratios.cl --gpu gfx942 --grid 1 --block 8 --arg float[8]=iota`.split(' ')));

test('arithmetic exceptions under the registers of gfx12', () =>
  play('exceptions-gfx12', `${PROGRAMS}/ratios.cl --gpu gfx1201 --grid 1 --block 8 --arg float[8]=iota`.split(' ')));

test('a source for gfx950, which needs a newer clang than its device libraries do', () =>
  play(
    'lone-kernel',
    `${PROGRAMS}/arms.cl --gpu gfx950 --grid 1 --block 32 --arg int[32]=iota --arg int[32]`.split(' '),
  ));

test('assembly that reads and sets the pc', () => play('jumps', `${PROGRAMS}/jumps.s --grid 1 --block 1`.split(' ')));

test('labels of assembly as locations', () => play('labels', `${PROGRAMS}/jumps.s --grid 1 --block 1`.split(' ')));
