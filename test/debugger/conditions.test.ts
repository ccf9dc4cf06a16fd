// The device tests simple conditions by itself. It must let no wave pass in which the whole condition holds.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { buildKernel } from '../support/toolchain.ts';
import { withDebugger } from '../support/transcript.ts';
import { PROGRAMS } from './scenes.ts';

const [GROUPS, GROUP_SIZE] = [20, 100];
const IN_PROBE = {
  'offset == 777': (id) => id === 1777,
  'offset == -3 && level == 2': (id, level) => id === 997 && level === 2,
  'offset >= 900 && offset % 64 == 0': (id) => id >= 1900 && (id - 1000) % 64 === 0,
  'offset > 990u': (id) => id < 1000 || id > 1990,
  'half_id > 950.25 && $_lane == 9': (id, _, lane) => id > 1900 && lane === 9,
  'half_id * 2 == 1234': (id) => id === 1234,
  'offset == 5 || offset == 900': (id) => id === 1005 || id === 1900,
  'offset % 700 == -1 && offset / 100 < -1': (id) => id === 299,
  'offset % 1000u == 295 || (offset & 1023) == (6 ^ 3 | 256)': (id) =>
    ((id - 1000) >>> 0) % 1000 === 295 || ((id - 1000) & 1023) === 261,
  'offset == 7 || half_id * 2 == 3': (id) => id === 1007 || id === 3,
  'blockIdx.x * blockDim.x + threadIdx.x - 1 == 1598': (id) => id === 1599,
};
const IN_KERNEL = {
  'wide == 1500L << 31': (id) => id === 1500,
  'out[id] == 1234': (id) => id === 1234,
  'out[id / 2 * 2] == id - 1 && id % 500 == 1': (id) => id % 500 === 1,
  'wide > 1990L << 31': (id) => id > 1990,
};

function wavesThatHit(holds, levels, size) {
  const waves = new Set();
  for (let id = 0; id < GROUPS * GROUP_SIZE; id++) {
    const item = id % GROUP_SIZE;
    for (const level of levels) if (holds(id, level, item % size)) waves.add(`${id - (item % size)} ${level}`);
  }
  return waves.size;
}

for (const [target, size, level] of [
  ['gfx906', 64, 0],
  ['gfx1201', 32, 2],
] as const) {
  test(`conditions hold in the waves that they should, on ${target} at -O${level}`, async () => {
    const launch = `--kernel needles --grid ${GROUPS} --block ${GROUP_SIZE} --arg int[2000]=iota`.split(' ');
    const cases = [
      ...Object.entries(IN_PROBE).map(([text, holds]) => [`probe if ${text}`, wavesThatHit(holds, [1, 2], size)]),
      ...Object.entries(level ? {} : IN_KERNEL).map(([text, holds]) => [
        `12 if ${text}`,
        wavesThatHit(holds, [0], size),
      ]),
    ];
    await withDebugger([await buildKernel(`${PROGRAMS}/needles.cl`, { target, level }), ...launch], async (session) => {
      for (const [breakpoint, hits] of cases) {
        for (const command of ['delete', `break ${breakpoint}`, 'ignore $bpnum 9999', 'run'])
          await session.send(command);
        assert.match(await session.send('info breakpoints'), new RegExp(`already hit ${hits} time`));
      }
    });
  });
}
