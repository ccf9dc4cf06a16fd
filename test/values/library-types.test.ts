import assert from 'node:assert/strict';
import { test } from 'node:test';
import { valuesOf, withEditor } from '../editors/dap-client.ts';
import { withMi } from '../editors/mi-client.ts';
import { fromRoot } from '../support/paths.ts';
import { checkTranscript, withDebugger } from '../support/transcript.ts';
import { lineOf, mdspans, program } from './programs.ts';

const printers = () => program('printers', 'gfx906');

/** Stops at the line on a wave and then on the host, and requires the same answers of both. */
async function onBothSides(path, stop, answers, between = async (_send, _side) => {}) {
  await withDebugger([path], async ({ send }) => {
    await send(`break ${stop}`);
    for (const [command, side] of [
      ['run', /hit Breakpoint 1\S* with lane/],
      ['continue', /Thread 1 .* hit Breakpoint 1/],
    ]) {
      assert.match(await send(command), side);
      for (const [question, answer] of Object.entries(answers)) {
        const text = (await send(`print ${question}`)).trimEnd().replace(/^\$\d+ = /, '');
        if (typeof answer === 'string') assert.equal(text, answer, `${question} after ${command}`);
        else assert.match(text, answer, `${question} after ${command}`);
      }
      await between(send, command === 'run' ? 'wave' : 'host');
    }
  });
}

// Element N of the memory holds N, so each answer is the offset that the layout's definition gives.
test('mdspans show their elements and can be indexed, on both sides', async () =>
  onBothSides(
    await mdspans(),
    `${lineOf('mdspans', 'all is set')} if s.right[i, 1] == 9 && s.left.extent(1) == 3`,
    {
      's.right': 'std::mdspan of 3 x 4 = {{0, 1, 2, 3}, {4, 5, 6, 7}, {8, 9, 10, 11}}',
      's.left': 'std::mdspan of 2 x 3 = {{0, 2, 4}, {1, 3, 5}}',
      's.strided': 'std::mdspan of 2 x 2 = {{1, 3}, {9, 11}}',
      's.none': 'std::mdspan of 0 x 0 with no data',
      small: 'std::mdspan of 2 x 3 = {{2, 3, 4}, {5, 6, 7}}',
      's.oldLeft': 'Kokkos::View of 2 x 2 x 2 = {{{0, 6}, {3, 9}}, {{1, 7}, {4, 10}}}',
      's.oldRight': 'Kokkos::View of 2 x 2 x 2 = {{{0, 1}, {2, 3}}, {{5, 6}, {7, 8}}}',
      's.padded': 'Kokkos::View of 2 x 3 = {{0, 1, 2}, {5, 6, 7}}',
      s: /^\{right = std::mdspan of 3 x 4 = /,
      's.doubled': /^\{.*__ptr_ = 0x/,
      's.special': /^\{m_track = /,
      '-raw-values -- s.right': /^\{.*__ptr_ = 0x/,
      '/r s.right': /^\{.*__ptr_ = 0x/,
      '-elements 6 -- s.right': 'std::mdspan of 3 x 4 = {{0, 1, 2, 3}, {4, 5...}...}',
      '-rows -- s.strided': 'std::mdspan of 2 x 2 = {\n  {1,  3},\n  {9, 11}\n}',
      's.right[1, 2] + s.left[1, 2]': '11',
      's.oldLeft(1, s.padded(0, 1), 0)': '4',
      '$copy = s.left': 'std::mdspan of 2 x 3 = {{0, 2, 4}, {1, 3, 5}}',
      '$copy[1, i] + $copy.extent(0)': '7',
      's.right.extent(1)': '4',
      's.strided.stride(0)': '8',
      's.oldLeft.size()': '8',
      'sizeof(s.left.extent(0))': '2',
      '(small[1, 0] = 50, own[3])': '50',
      's.right[3, 0]': 'Index 3 is out of range: extent(0) is 3.',
      's.padded(1)': /takes 2 /,
      's.padded(1, 0.5)': 'An index must be an integer.',
    },
    async (send) => {
      await send('watch s.right[2, 3]');
      assert.match(await send('continue'), /Old value = 11\nNew value = 30\n/);
      await send('delete $bpnum');
    },
  ));

// The answers are those of the OCP's specifications of the 8-bit and microscaling formats, and of AMD's for FNUZ.
test('small floats print as numbers, on both sides', async () =>
  onBothSides(
    await printers(),
    lineOf('printers', 'all is set'),
    {
      bytes: '{448, -0.001953125, nan}',
      fnuz: '{57344, 1, nan}',
      four: '{1.5, -inf, nan, -0}',
      six: '{28, -0.0625}',
      nibbles: '{0.5, 1, 6, -6}',
      packed: /^\{7\.5, -0\.125, 0\.0, 0\.0, 0\.0, 1\.375(, 0\.0){26}\}$/,
      scale: '0.25',
      '$_mx_get_scaled_float(nibbles, scale)': '{0.125, 0.25, 1.5, -1.5}',
      '$_mx_get_scaled_float(bytes[0], 0.5)': '{224}',
      '$_mx_get_scaled_float(scale)': /must have one of HIP's fp8, fp6 or fp4 types/,
      '/x four': '0x807dfc3e',
      '-raw-values -- six': '{__x = 8479}',
      '-rows -- matrix': '{\n  { 1, 200, 3},\n  {40,   5, 6}\n}',
    },
    async (send) => {
      assert.match(await send('display/r six'), /= \{__x = (8479|0x211f)\}/);
      await send('undisplay');
    },
  ));

test("gdb's pretty-printers apply to the device's values", async () =>
  checkTranscript('test/values/printers.transcript', [await printers()]));

test('variable objects have the elements of an mdspan as children, on both sides', async () =>
  withMi([await mdspans()], async ({ send, move }) => {
    await send(`-break-insert -c "i == 2" ${lineOf('mdspans', 'all is set')}`);
    await send('-enable-pretty-printing');
    for (const [name, command] of Object.entries({ wave: '-exec-run', host: '-exec-continue' })) {
      await move(command);
      await send(`-var-create ${name} * small`);
      const { children } = await send(`-var-list-children 1 ${name} 2 4`);
      assert.deepEqual(
        children.map(({ exp, value }) => `${exp} ${value}`),
        ['[0,2] 4', '[1,0] 5'],
      );
      await send(`-var-assign ${name}.[1,0] 50`);
      assert.equal((await send('-data-evaluate-expression own[3]')).value, '50');
      assert.match(
        (await send('-data-evaluate-expression small')).value,
        /^std::mdspan of 2 x 3 = \{\{2, 3, 4\}, \{50,/,
      );
    }
  }));

test('a client of MI gets pretty-printers once it asks for them', async () =>
  withMi([await printers()], async ({ send, move }) => {
    await send(`-break-insert ${lineOf('printers', 'all is set')}`);
    await send('source test/values/printers.py');
    await move('-exec-run');
    assert.equal((await send('-var-create raw * held')).value, '{...}');
    await send('-enable-pretty-printing');
    assert.equal((await send('-var-create row * held')).numchild, '2');
    await send('set var held.count = 3');
    assert.equal((await send('-var-update row')).changelist[0].new_num_children, '3');
    assert.equal((await send('-var-list-children 1 row')).children[2].value, '30 degrees');
  }));

test("an editor opens and changes a printer's children", async () =>
  withEditor(async (editor) => {
    const [, line] = lineOf('printers', 'all is set').split(':');
    const stop = () => editor.breakAt(fromRoot('test/values/printers.hip'), { line: Number(line) });
    await editor.begin({ program: await printers() }, stop);
    await editor.evaluate(`source ${fromRoot('test/values/printers.py')}`, 'repl');
    const { inShared, four } = await editor.open(await editor.scope('Locals'));
    assert.equal(four.value, '{1.5, -inf, nan, -0}');
    assert.deepEqual(valuesOf(await editor.open(inShared)), { '[0]': '31', '[1]': '32' });
    await editor.ask('setVariable', { variablesReference: inShared.variablesReference, name: '[1]', value: '5' });
    assert.equal(await editor.valueOf('shared[1]'), '5');
  }));
