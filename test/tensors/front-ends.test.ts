// Tensors in the terminal, DAP, MI and the lane view. The numbers follow from examples/masked_softmax.py on paper.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { valuesOf, withEditor } from '../editors/dap-client.ts';
import { withMi } from '../editors/mi-client.ts';
import { codeBlocks } from '../support/manual.ts';
import { fromRoot } from '../support/paths.ts';
import { generatedSource } from '../support/toolchain.ts';
import { checkTranscript } from '../support/transcript.ts';
import { PYTHON, TRITON_ENVIRONMENT } from '../support/triton.ts';
import { inBrowser, line } from '../web/user.ts';

Object.assign(process.env, TRITON_ENVIRONMENT);

const SCRIPT = fromRoot('examples/masked_softmax.py');
const ARGS = ['--args', PYTHON, SCRIPT];
const [LOAD, STORE, HOST] = [16, 20, 23];

/** An element of the script's `x`. */
const inputAt = (row, column) => ((row * 24 + column) % 13) / 4;

test('the manual holds, and tuples, views, block pointers and 8-bit floats are shown and indexed', () => {
  const parts = [
    ...codeBlocks('docs/triton-values.md', ''),
    readFileSync(fromRoot('test/tensors/arguments.txt'), 'utf8'),
  ];
  return checkTranscript(generatedSource('values.txt', parts.join('')), [
    '--args',
    PYTHON,
    'test/tensors/arguments.py',
  ]);
});

test('DAP shows a tensor as a tree, whose nodes can be evaluated again', () =>
  withEditor(async (editor) => {
    let breakpoints = [];
    const stop = await editor.begin({ program: PYTHON, args: [SCRIPT] }, async () => {
      breakpoints = await editor.breakAt(
        SCRIPT,
        { line: STORE, condition: '0 < pid <= 1' },
        { line: LOAD, logMessage: 'rows {rows[::15]} of {n_rows // 4}' },
        { line: HOST },
        { line: LOAD + 1, condition: 'pid && 1' },
      );
    });
    assert.deepEqual(
      breakpoints.map(({ verified }) => verified),
      [true, true, false, false],
    );
    assert.match(breakpoints[3].message, /write "and"/);
    assert.deepEqual([stop.line, stop.description], [STORE, 'Paused on breakpoint, in program (1, 0, 0)']);
    assert.match(editor.printed('console'), /^rows int32\[2\] \[16, 31\] of 7$/m);

    const scope = await editor.scope('Locals');
    const { x, x_ptr: passed, pid, COLS } = await editor.open(scope);
    assert.deepEqual([pid.value, pid.type, COLS.value], ['1', 'int32', '32']);
    assert.deepEqual([x.type, x.indexedVariables, passed.indexedVariables], ['float32[16, 32]', 16, 30]);
    const rows = await editor.open(x, { filter: 'indexed', start: 2, count: 2 });
    assert.deepEqual(Object.keys(rows), ['[2]', '[3]']);
    const elements = Object.values(await editor.open(rows['[3]']));
    assert.deepEqual(
      elements.map(({ value }) => Number(value)),
      Array.from({ length: 32 }, (_, column) => (column < 24 ? inputAt(19, column) : 0)),
    );
    assert.equal(elements[5].evaluateName, 'x[3, 5]');
    assert.equal(Number(await editor.valueOf(elements[5].evaluateName, 'hover')), inputAt(19, 5));
    assert.equal(await editor.valueOf('tl.isnan(result).sum()', 'hover'), '32');
    assert.equal(await editor.valueOf('x [3].max()', 'repl'), '3.0');
    await assert.rejects(editor.evaluate('x_ptr[0, 0] = 1', 'hover'));
    assert.deepEqual(valuesOf(await editor.open(await editor.scope('Program'))), {
      program_id: '(1, 0, 0)',
      num_programs: '(2, 1, 1)',
    });

    const set = ({ variablesReference }, name) =>
      editor.ask('setVariable', { variablesReference, name, value: 'pid + 6' });
    await assert.rejects(set(rows['[3]'], '[5]'), /Cannot assign to x/);
    await assert.rejects(set(scope, 'pid'), /Cannot assign to pid/);
    assert.equal((await set((await editor.open(passed))['[29]'], '[23]')).value, '7.0');
    assert.equal(await editor.valueOf('tl.load(x_ptr + 719)'), '7.0');
  }));

test("MI's variable objects have a tensor's rows as children, and follow its changes", () =>
  withMi(ARGS, async (mi) => {
    await mi.send(`-break-insert -c "not pid % 2 == 0" masked_softmax.py:${STORE}`);
    await mi.move('-exec-run');
    const { locals } = await mi.send('-stack-list-locals --simple-values');
    assert.deepEqual(locals.slice(0, 2), [
      { name: 'pid', type: 'int32', value: '1' },
      { name: 'rows', type: 'int32[16]' },
    ]);
    assert.equal((await mi.send('-data-evaluate-expression "lengths[:-13:-4]"')).value, 'int32[3] [1, 22, 18]');
    const made = await mi.send('-var-create out * "out_ptr[16:20].T"');
    assert.deepEqual([made.type, made.numchild], ['float32[24, 4]', '24']);
    await mi.send('-var-list-children out 0 1');
    const { children } = await mi.send('-var-list-children --all-values out.0');
    assert.deepEqual(
      children.map(({ value }) => value),
      ['0.0', '0.0', '0.0', '0.0'],
    );
    assert.equal((await mi.send('-var-info-path-expression out.0.3')).path_expr, 'out_ptr[16:20].T[0, 3]');
    await mi.move('-exec-next');
    const { changelist } = await mi.send('-var-update --all-values out');
    assert.equal(changelist.find(({ name }) => name === 'out.0.3').value, 'nan');
  }));

test('the lane view shows the script before it runs, and then a tensor as a heat map', () =>
  inBrowser(ARGS, async ({ page, heard, sees, press, enter }) => {
    await sees(`${line(9)} .keyword`, 'def');
    await page.locator(`${line(STORE)} .gutter`).click();
    await heard(/Breakpoint 1 /);
    await page.getByRole('button', { name: 'Run' }).click();
    await sees('.who b', /program \(0, 0, 0\)$/);
    await press('c');
    await sees('.who b', /program \(1, 0, 0\)$/);
    await page.locator('#variables .item', { hasText: /^result/ }).click();
    await sees('#values .typed', 'float32[16, 32]');
    await page.locator('.picture canvas').hover({ position: { x: 12, y: 12 } });
    await sees('#values .readout', /^\[0, 0\] . 0\.0/);
    await page.locator('#values .badge', { hasText: '32 NaN' }).click();
    await sees('#values .readout', '[3, 0] = nan');

    await enter('/', 'x.reshape(4, 4, 32)');
    await page.getByRole('button', { name: 'One plane' }).click();
    await page.getByLabel('Axis 0').fill('2');
    await page.keyboard.press('Enter');
    await sees('#values .readout', `[2, 0, 0] = ${inputAt(24, 0).toFixed(1)}`);
  }));
