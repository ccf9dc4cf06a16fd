// Eclipse's adapter for gdb, as it is published, with wavebreak-gdb for its gdb.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { test } from 'node:test';
import { fromRoot } from '../support/paths.ts';
import { generatedSource } from '../support/toolchain.ts';
import { valuesOf, withEditor } from './dap-client.ts';
import { WAVEBREAK_GDB } from './mi-client.ts';
import { lineOf, SOURCE, TOUR } from './programs.ts';

const ADAPTER = fromRoot('test/editors/clients/node_modules/cdt-gdb-adapter/dist/debugAdapter.js');

const gdb = generatedSource('wavebreak-gdb', `#!/bin/sh\nexec "${WAVEBREAK_GDB.join('" "')}" "$@"\n`);
chmodSync(gdb, 0o755);

test('cdt-gdb-adapter debugs a kernel and its host', () =>
  withEditor(
    async (editor) => {
      const stop = await editor.begin({ gdb, program: TOUR, arguments: 'inspect' }, () =>
        editor.breakAt(SOURCE, { line: lineOf('calls twice'), condition: 'id == 7' }, { line: lineOf('prints') }),
      );
      assert.deepEqual(
        [stop.reason, stop.line, ...stop.frames.map(({ name }) => name)],
        ['breakpoint', lineOf('calls twice'), 'survey', 'inspect'],
      );
      const { threads } = await editor.ask('threads');
      assert.equal(threads.find(({ id }) => id === stop.threadId).name, 'inspect');

      const locals = await editor.open(await editor.scope('Local'));
      assert.deepEqual(Object.values(valuesOf(await editor.open(locals.row))), ['7', '20', '30']);
      assert.equal((await editor.open(locals.box)).count.value, '12');
      await editor.ask('setVariable', {
        variablesReference: locals.box.variablesReference,
        name: 'count',
        value: '40',
      });
      assert.equal((await editor.open(await editor.scope('Registers'))).exec.value, '0xffffffff');
      const { instructions } = await editor.ask('disassemble', {
        memoryReference: stop.frames[0].instructionPointerReference,
        instructionCount: 4,
      });
      assert(instructions.every(({ instruction }) => /^([sv]|flat|buffer)_/.test(instruction)));

      assert.equal((await editor.move('stepIn')).frames[0].name, 'twice');
      assert.equal((await editor.move('stepOut')).frames[0].name, 'survey');
      await editor.move('next');
      assert.equal((await editor.open(await editor.scope('Local'))).sum.value, '46');
      await editor.evaluate('>lane 3', 'repl');
      assert.equal(await editor.valueOf('threadIdx.x'), '3');

      const onHost = await editor.move('continue');
      assert.deepEqual([onHost.threadId, onHost.line], [1, lineOf('prints')]);
      assert.equal(await editor.valueOf('out[7]'), String(46 + 7 + 30 + 97));
      assert.equal((await editor.move('continue')).reason, 'terminated');
    },
    spawn(process.execPath, [ADAPTER], { timeout: 180_000 }),
  ));
