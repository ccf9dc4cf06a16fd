// Nothing that the user does is dropped or done twice, and what the page then shows is what was asked for.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { buildHip, buildKernel } from '../support/toolchain.ts';
import { cell, inBrowser, line } from './user.ts';

const folder = mkdtempSync(join(tmpdir(), 'lane view é-'));
after(() => rmSync(folder, { recursive: true }));
const KERNELS = await buildKernel('test/web/kernels.cl');
const NAMESAKES = await buildHip('test/web/namesakes.hip');
const STUCK = [KERNELS, ...'--kernel stuck --grid 1 --block 32,4 --arg int[2]'.split(' ')];

test('the source is the one that was built, until "Start again" builds the edited one', async () => {
  const [source, header] = ['edited.cl', 'step.h'].map((name) => join(folder, name));
  const write = (value) =>
    writeFileSync(source, `#include "step.h"\nkernel void k(global int *out) {\n  int v = ${value};\n  *out = v;\n}\n`);
  writeFileSync(header, '#define STEP 10\n');
  write('STEP + 1');
  const args = [source, ...'--grid 1 --block 1 --arg int[1]'.split(' '), '-ex', 'break 4', '-ex', 'run'];
  await inBrowser(args, async ({ page, sees, heard, enter }) => {
    const startAgain = () => page.getByRole('button', { name: 'Start again' }).click();
    await sees('#variables .text', /\|11$/);
    write('STEP + 2');
    await startAgain();
    await sees('#variables .text', /\|12$/);
    await sees(`${line(3)} code`, '  int v = STEP + 2;');

    write('STEP + 3');
    await enter(':', 'list 3,3');
    await heard(/list 3,3\n3\t {2}int v = STEP \+ 2;/);
    await page.reload();
    await sees('#source .edited', /as it was built/);
    await sees(`${line(3)} code`, '  int v = STEP + 2;');
    await startAgain();
    await sees('#source .edited', '');
    writeFileSync(header, '#define STEP 20\n');
    await startAgain();
    await sees('#variables .text', /\|23$/);
  });
});

test('a double click runs once, and what is given while the program runs outlasts Pause', async () => {
  await inBrowser(STUCK, async ({ page, sees, enter, press }) => {
    await sees('#status', 'Not started');
    await page.getByRole('button', { name: 'Run' }).dblclick();
    await sees('#status', 'Running');
    await page.locator(`${line(24)} .gutter`).click();
    await sees('#source .breakpoint .gutter', '24');
    await page.getByRole('button', { name: 'Check', exact: true }).click();
    await sees('#findings .notice', 'The checks begin with the next run.');
    await enter(':', 'print 6 * 7');
    await enter(':', 'continue');
    await sees('.waiting-commands code', 'print 6 * 7|continue');

    // The button is held down while the page hears twice from the server.
    await page.getByRole('button', { name: 'Pause' }).hover();
    await page.mouse.down();
    await page.waitForTimeout(1100);
    await page.mouse.up();
    await sees('#status', 'Interrupted');
    await sees('.log', /\$1 = 42\ncontinueNot run/);
    await sees('.log .command', /^run\|break \S+:24\|set check on(\|frame \d)?\|print 6 \* 7\|continue$/);

    await press('c');
    await sees('#status', 'Running');
    await page.locator(`${line(22)} .gutter`).click();
    await sees('#status', 'Breakpoint 2');
    await enter(':', 'delete 2');
    await press('c', 'p');
    await sees('.log', /delete 2.*(Not run|SIGINT)/s);
  });
});

test('eight tabs all follow the session, and a narrow one shows every panel', async () => {
  await inBrowser([...STUCK, '-ex', 'break 22', '-ex', 'run'], async ({ page, url, sees, enter }) => {
    await sees('#status', 'Breakpoint 1');
    const tabs = [];
    while (tabs.length < 7) {
      tabs.push(await page.context().newPage());
      await tabs.at(-1).goto(url);
      await tabs.at(-1).locator('#status', { hasText: 'Breakpoint 1' }).waitFor();
    }
    await tabs.shift().close();
    await enter(':', 'lane 9');
    for (const tab of tabs) await tab.locator('.who b', { hasText: 'lane 9' }).waitFor();
    await sees('.log .command', 'lane 9');
    assert.equal(await tabs[0].locator('.log').textContent(), await page.locator('.log').textContent());

    await page.locator('#stack + .divider').press('ArrowDown');
    await page.setViewportSize({ width: 700, height: 800 });
    for (const part of ['#stack .item', '#variables .item', '#findings .notice', line(22), '.log', '#waves .cells']) {
      const isWhole = (element) => {
        const [own, panel] = [element, element.closest('.panel')].map((each) => each.getBoundingClientRect());
        return own.height > 15 && own.bottom <= panel.bottom;
      };
      await page.locator(part).first().scrollIntoViewIfNeeded();
      assert.ok(await page.locator(part).first().evaluate(isWhole), part);
    }
  });
});

test("a lane opens in the user's frame, and a buffer stays in view on the way to its writer", async () => {
  const args = [NAMESAKES, '-ex', 'record', '-ex', 'break namesakes.hip:8', '-ex', 'break 19', '-ex', 'run'];
  await inBrowser(args, async ({ page, sees, enter, press }) => {
    await sees('#status', 'Breakpoint 1');
    await page.locator(cell('#waves', 0, 7)).click();
    await sees('.who span', 'blockIdx 0 · threadIdx 7');
    await sees('#stack [aria-current="true"]', 'squarenamesakes.hip:9');
    await sees('#source .current code', '  __syncthreads();');
    await page.locator('#variables .item', { hasText: 'nothing' }).click();
    await sees('#values .cell', Array(64).fill('0x0').join('|'));

    await press('c');
    await sees('.who b', 'Host thread 1');
    await enter('/', 'out');
    await sees('#values .typed', 'int[128]');
    await page.locator(cell('#values', 1, 1)).click();
    await page.locator(cell('#values', 2, 2)).hover();
    await sees('#values .readout', '[9] = 81');
    const outline = await page.locator(cell('#values', 1, 1)).evaluate((it) => getComputedStyle(it).outlineStyle);
    assert.equal(outline, 'solid');
    await page.getByRole('button', { name: 'Who wrote it?' }).click();
    await sees('.who span', 'blockIdx 0 · threadIdx 9');
    await sees('#source .current .gutter', '10');
    await sees('#values .readout', '[9] = 0');
    await sees('#values .typed', 'int[128]');
    await page.locator('#variables .item', { hasText: 'out' }).click();
    await sees('#values .typed', 'const int[200]');

    await enter(':', 'delete');
    await press('c');
    await sees('#status', 'Exited with 0');
    await page.locator('#timeline .dispatch').click();
    await sees('#status', /in the past/);
    await page.getByRole('button', { name: 'Back to the present' }).click();
    await sees('#status', 'Exited with 0');

    await sees('#controls [aria-pressed="true"]', 'Record');
    await page.getByRole('button', { name: 'Check', exact: true }).click();
    await sees('[data-key="check"][aria-pressed="true"]', 'Check');
    await sees('#controls [aria-pressed="true"]:not([aria-disabled="true"])', 'Record');
  });
});

test('each badge goes to its own kind, and counts to the end of a large buffer', async () => {
  const last = 2 ** 26 + 9;
  const launch = `--kernel holes --grid 1 --block 64 --arg float[${last + 1}] --arg int[16]`.split(' ');
  const plant = [`set var matrix[5] = 1.0 / 0`, `set var matrix[${last}] = 0.0 / 0`];
  const commands = ['break 14', 'run', ...plant].flatMap((each) => ['-ex', each]);
  await inBrowser([KERNELS, ...launch, ...commands], async ({ page, sees, enter }) => {
    await sees('#status', 'Breakpoint 1');
    await enter('/', 'matrix');
    await sees('#values .badge', '2 NaN|2 infinite');
    const goes = async (badge, index) => {
      await page.getByRole('button', { name: badge }).click();
      await sees('#values .readout', new RegExp(`^\\[${index}\\] = `));
    };
    await goes('2 NaN', 3000000);
    await goes('2 infinite', 4194303);
    await goes('2 NaN', last);
    await goes('2 infinite', 5);
  });
});
