import assert from 'node:assert/strict';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fromRoot } from '../support/paths.ts';
import { buildHip } from '../support/toolchain.ts';
import { lineOf, mdspans } from '../values/programs.ts';
import { cell, inBrowser, line } from './user.ts';

const folder = mkdtempSync(join(tmpdir(), 'lane view é-'));
const KERNELS = join(folder, "a user's <b>kernels.cl");
copyFileSync(fromRoot('test/web/kernels.cl'), KERNELS);
after(() => rmSync(folder, { recursive: true }));

test('the page and the terminal are one session, which finds a NaN', async () => {
  await inBrowser(
    [await buildHip('examples/softmax.hip')],
    async ({ page, type, heard, sees, press, enter, ended }) => {
      await sees('#status', 'Not started');
      await press('r');
      await heard(/record\n/);
      type('break softmax.hip:24 if blockIdx.x == 5 && half == 32');
      await sees('#source .conditional .gutter', '24');
      await page.getByRole('button', { name: 'Run' }).click();
      await heard(/run\n.*hit Breakpoint 1, with lanes \[0-31\]/s);
      await sees('#source .current .mark', 'lanes 0–31');
      await sees(`${line(25)} .mark`, 'lanes 32–63|3 waves');
      await sees('#timeline .name', '1score|2softmax');
      await sees('#waves .caption', 'softmax48 blocks of 256 · 5 ended · 43 resident');
      assert.equal(await page.locator('#waves .row.current .active').count(), 32);
      assert.equal(await page.locator('#waves .row.current .waiting').count(), 32);

      await page.locator(cell('#waves', 0, 40)).click();
      await heard(/Switching to thread \d+, lane 40 .*\(5,0,0\)\[40,0,0\]/);
      await sees('#source .current .gutter', '25');
      type('lane 19');
      await sees('.who span', 'blockIdx 5 · threadIdx 19');

      await page.locator('#variables .item', { hasText: 'weight' }).click();
      await sees('#values .cell.infinity.focus', 'inf');
      await enter('/', 'at - 1280');
      await sees('#values .cell', Array.from({ length: 64 }, (_, lane) => lane).join('|'));
      await page.getByRole('button', { name: 'Block', exact: true }).click();
      await sees('#values .summary', /256 lanes, 224 elsewhere0255$/);
      await enter('/', 'i = 3');
      await sees('#values .failure', /cannot assign/);

      await page.locator(`${line(24)} .gutter`).click();
      await page.locator(`${line(37)} .gutter`).click();
      await heard(/delete 1\n.*Breakpoint 2 at .*line 37/s);
      await press('c');
      await sees('.who b', 'Host thread 1');
      await sees('#source .current .gutter', '37');
      await enter('/', 'out');
      await sees('#values .typed', 'float[12288]');
      await page.getByRole('button', { name: '1 NaN' }).click();
      await sees('#values .readout', /^\[1299\] = -?nan/);

      await page.getByRole('button', { name: 'Who wrote it?' }).click();
      await sees('#status', 'Stopped, in the past');
      await sees('.who span', 'blockIdx 5 · threadIdx 19');
      await sees('#source .current .gutter', '27');
      await sees('#values .readout', '[1299] = 0');
      await page.getByRole('button', { name: 'Next, backwards' }).click();
      await heard(/reverse-next\n.*\n?27\t.*\(wavebreak\) /s);
      await press('Shift+N');
      await sees('#source .current .gutter', '22');
      await page.locator('#timeline .dispatch', { hasText: 'score' }).click();
      await sees('#timeline .open .name', '1score');
      await sees('#stack .name', 'score');
      await press('e');
      await sees('#status', 'Stopped');

      await enter(':', 'print 6 * 7');
      await heard(/\$1 = 42/);
      await sees('.log', /hit Breakpoint 1.*print 6 \* 7\$1 = 42\n$/s);
      await enter(':', 'quit 3');
      await sees('#status', 'The session has ended');
      assert.deepEqual(await ended, [3, null]);
    },
  );
});

test('a view is a table in the order of its indices, and a printer speaks for each lane', async () => {
  const start = ['record', 'source test/values/printers.py', `tbreak ${lineOf('mdspans', 'all is set')}`, 'run'];
  const args = [await mdspans(), ...start.flatMap((command) => ['-ex', command])];
  await inBrowser(args, async ({ page, type, sees, press, enter }) => {
    await page.locator('#variables .item', { hasText: 'turn' }).click();
    await sees('#values .value', '90 degrees|91 degrees|92 degrees');
    await enter('/', 's.left');
    await sees('#values .value', '0|2|4|1|3|5');
    await enter('/', 's.padded');
    await sees('#values .value', '0|1|2|5|6|7');
    await enter('/', 's.none');
    await sees('#values .summary', /no elements/);

    type(`break ${lineOf('mdspans', 'the kernel has ended')}\ncontinue`);
    await sees('.who b', 'Host thread 1');
    await enter('/', 's.right');
    await sees('#values .typed', 'int[3][4]');
    await press('3', 'Control+End');
    await sees('#values .readout', '[2][3] = 30');
    await page.getByRole('button', { name: 'Who wrote it?' }).click();
    await sees('.who span', 'blockIdx 0 · threadIdx 2');
    await sees('#values .readout', '[2][3] = 11');
  });
});

test('a large grid and a large buffer are within reach, and a fault is shown in its lane', async () => {
  const launch = '--kernel holes --grid 100000 --block 64 --arg float[4194304]=iota --arg int[16] --gpu gfx906';
  await inBrowser([KERNELS, ...launch.split(' '), '-ex', 'run'], async ({ page, heard, sees, press, enter }) => {
    await sees('#status', 'SIGSEGV');
    await sees('#source .current .mark', 'lane 5');
    await sees('#findings .finding', /write.*kernels\.cl:15/is);
    await sees(`${line(1)} code`, /^\/\/ <\/code><img src/);
    await sees('#program', "a user's <b>kernels.cl");
    assert.equal(await page.locator('#waves .lane.faulted').getAttribute('data-column'), '5');

    await enter('/', 'matrix');
    await sees('#values .badge', '1 NaN|1 infinite');
    await page.getByRole('button', { name: 'Heat map' }).click();
    const countReds = (canvas) => {
      const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((red, at) => at % 4 === 0 && red > 240 && data[at + 1] < 60).length;
    };
    assert.ok((await page.locator('#values canvas').evaluate(countReds)) > 20);
    await page.getByRole('button', { name: '1 NaN' }).click();
    await sees('#values .readout', /^\[3000000\] = nan/);
    await press('3', 'ArrowUp', 'ArrowRight');
    await sees('#values .readout', `[${3000000 - 2048 + 1}] = ${3000000 - 2048 + 1}`);
    await press('Control+End');
    await sees('#values .readout', '[4194303] = -inf');

    await enter('/', 'particles');
    await page.getByLabel('Member').selectOption('.place[1]');
    await sees('#values .value', '0|0|-1.5|0');

    // The device has 16 compute units, of 40 waves each.
    await sees('#waves .heading .detail', '640 waves');
    await press('2', 'Control+End', 'Enter');
    await heard(/lane 63 .*\(639,0,0\)\[63,0,0\]/);
    assert.ok((await page.locator('#waves .row').count()) < 30);
  });
});

test('the keyboard alone looks into a hang, in the dark', async () => {
  const launch = '--kernel stuck --grid 1 --block 32,4 --arg int[2] --gpu gfx1030';
  const body = async ({ page, child, heard, sees, press, enter }) => {
    const lightness = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
    child.stdin.end();
    await sees('#source .cursor .gutter', '18');
    assert.ok((await lightness()) < 40);
    await press('t');
    assert.ok((await lightness()) > 200);

    await press('1', 'ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowDown', 'Enter', 'c');
    await heard(/Breakpoint 1 at .*line 22/);
    await sees('#status', 'Breakpoint 1');
    await enter(':', 'condition 1 i == 100');
    await press('c');
    await sees('.who span', 'blockIdx 0 · threadIdx 4,3');
    await enter(':', 'delete 1');
    await press('c');
    await sees('#status', 'Running');
    await press('p');
    await sees('#status', 'Interrupted');
    await sees(`${line(23)} .mark.barrier`, '3 waves');
    assert.equal(await page.locator('#waves .lane.barrier').count(), 96);

    await enter('/', 'tile');
    await sees('#values .typed', 'int[4][32]');
    await press('3', 'ArrowDown', 'ArrowDown', 'End');
    await sees('#values .readout', `[2][31] = ${95 * 95}`);
    await press('?');
    await sees('dialog[open] h2', 'Keys');
    await press('Escape');
    await enter(':', 'set var *flag = 1');
    await press('c');
    await sees('#status', 'Exited with 0');
  };
  await inBrowser([KERNELS, ...launch.split(' ')], body, { colorScheme: 'dark' });
});

test('the checks are switched on, and a race leads to its two lines', async () => {
  const launch = '--kernel racy --grid 1 --block 128 --arg int[128] --kinds data-race';
  await inBrowser([KERNELS, ...launch.split(' ')], async ({ page, heard, sees, press }) => {
    await page.getByRole('button', { name: 'Check', exact: true }).click();
    await sees('#findings .notice', 'The checks begin with the next run.');
    await press('c');
    await sees('#status', 'data-race');
    await sees('#findings .finding b', 'data-race');
    await sees('#source .has-error .gutter', '30|31');
    await page.getByRole('button', { name: 'details' }).click();
    await sees('dialog pre', /tile\[i\] = i;/);
    await press('Escape', 'c');
    await sees('#status', 'Exited with 0');
    await page.getByRole('button', { name: 'run to it' }).click();
    await heard(/set check-from \S+\nrun\n.*data-race/s);
    await sees('#status', 'data-race');
  });
});
