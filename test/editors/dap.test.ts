// `wavebreak dap`, driven as an editor drives it. The values follow from tour.hip and arms.cl on paper.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { startWavebreak } from '../support/cli.ts';
import { valuesOf, withEditor } from './dap-client.ts';
import { ARMS, ARMS_SOURCE, lineOf, SOURCE, TOUR } from './programs.ts';

const tour = (mode, more = {}) => ({ program: TOUR, args: [mode], ...more });
const wordsOf = ({ data }) => [...new Int32Array(Uint8Array.from(Buffer.from(data, 'base64')).buffer)];

test('a session goes from a kernel to the host, and on to the exit', () =>
  withEditor(async (editor) => {
    let breakpoints = [];
    const stop = await editor.begin(tour('mirror'), async () => {
      breakpoints = await editor.breakAt(
        SOURCE,
        { line: lineOf('even'), condition: 'id == 70' },
        { line: lineOf('prints') },
        { line: lineOf('sets next'), condition: 'id < 2', logMessage: '100% of {id + 5} {{x}}' },
        { line: 999 },
        { line: lineOf('even'), condition: 'nothing > 1' },
      );
    });
    assert.deepEqual(
      breakpoints.map(({ verified }) => verified),
      [true, true, true, false, false],
    );
    assert.match(breakpoints[4].message, /No symbol "nothing"/);
    assert.deepEqual(
      [stop.reason, stop.line, stop.hitBreakpointIds],
      ['breakpoint', lineOf('even'), [breakpoints[0].id]],
    );
    assert.equal(stop.frames[0].source.path, SOURCE);
    assert.match(editor.printed('console'), /^100% of 5 \{x\}\n100% of 6 \{x\}\n/);

    const { threads } = await editor.ask('threads');
    assert.equal(threads[0].name, '1: tour (host)');
    assert.match(threads.find(({ id }) => id === stop.threadId).name, /mirror block \(0,0,0\) wave 1 lane 6$/);

    // The lane is chosen in the Variables view, and in the console.
    const lane = await editor.scope('Lane');
    assert.match(valuesOf(await editor.open(lane))[`active at tour.hip:${lineOf('even')}`], /^lanes \[0 2 4 .* 62\]$/);
    await editor.ask('setVariable', { variablesReference: lane.variablesReference, name: 'lane', value: '8' });
    await editor.halt();
    assert.equal(await editor.valueOf('threadIdx.x', 'hover'), '72');
    await editor.evaluate('lane 6', 'repl');
    await editor.halt();
    const locals = await editor.scope('Locals');
    assert.deepEqual(Object.keys(await editor.open(locals)), ['out', 'id', 'next']);
    assert.equal((await editor.open(locals, { format: { hex: true } })).id.value, '0x46');

    // `next` is a variable here, and must not step.
    assert.equal(await editor.valueOf('next', 'repl'), '0');
    assert.match(await editor.valueOf('info lanes 7', 'repl'), /7 +I .*\[71,0,0\] \(inactive\)/);
    await assert.rejects(editor.evaluate('id++', 'hover'), /may change the program/);
    const { targets } = await editor.ask('completions', { text: 'info la', column: 8 });
    assert.deepEqual(targets, [{ label: 'lanes' }]);
    assert.equal((await editor.open(await editor.scope('Registers'))).exec.value, '0x5555555555555555');

    assert.equal((await editor.move('next')).line, lineOf('even') + 3);
    await assert.rejects(editor.open(locals), /has moved on/);
    assert.deepEqual(valuesOf(await editor.open(await editor.evaluate('lanes id / 96'))), {
      'lanes [0-31]': '0',
      'lanes [32-63]': '1',
    });
    const { variablesReference } = await editor.scope('Locals');
    assert.equal(
      (await editor.ask('setVariable', { variablesReference, name: 'next', value: 'next + 1000' })).value,
      '1035',
    );

    const { dataId } = await editor.ask('dataBreakpointInfo', { name: 'total', frameId: editor.stop.frames[0].id });
    await editor.ask('setDataBreakpoints', { breakpoints: [{ dataId }] });
    assert.equal((await editor.move('continue')).reason, 'data breakpoint');
    assert.equal(await editor.valueOf('total'), '1035');
    const { tile } = await editor.open(await editor.scope('Shared memory'));
    assert.equal(tile.indexedVariables, 128);
    assert.deepEqual(valuesOf(await editor.open(tile, { filter: 'indexed', start: 70, count: 2 })), {
      '[70]': '1035',
      '[71]': '214',
    });
    const end = await editor.ask('readMemory', { memoryReference: tile.memoryReference, offset: 504, count: 16 });
    assert.deepEqual([wordsOf(end), end.unreadableBytes], [[63, 382], 8]);
    const { memoryReference } = await editor.evaluate('out');
    await editor.ask('writeMemory', { memoryReference, data: Buffer.from([1, 1, 0, 0]).toString('base64') });

    const onHost = await editor.move('continue');
    assert.deepEqual([onHost.threadId, onHost.frames[0].name, onHost.line], [1, 'main', lineOf('prints')]);
    const { results } = await editor.open(await editor.scope('Locals'));
    assert.deepEqual(Object.values(valuesOf(await editor.open(results))), ['257', '63', '376']);
    await editor.ask('setExpression', { expression: 'out[1]', value: '5', frameId: onHost.frames[0].id });
    assert.equal(await editor.valueOf('*out@3'), '{257, 5, 376}');

    assert.equal((await editor.move('continue')).reason, 'terminated');
    assert.equal(editor.printed('stdout'), 'out[0] = 257\n');
    assert.deepEqual(editor.bodiesOf('exited'), [{ exitCode: 0 }]);
  }));

test('a lone kernel steps in, out, by instruction and back', () =>
  withEditor(async (editor) => {
    assert.equal((await editor.begin({ ...ARMS, stopOnEntry: true })).reason, 'entry');
    await editor.ask('setFunctionBreakpoints', { breakpoints: [{ name: 'square', condition: 'x == 4' }] });
    const inside = await editor.move('continue');
    assert.deepEqual(
      [inside.reason, ...inside.frames.map(({ name, line }) => `${name}:${line}`)],
      ['function breakpoint', 'square:2', 'arms:12'],
    );
    assert.equal((await editor.evaluate('id', 'watch', 1)).result, '4');
    await editor.ask('setFunctionBreakpoints', { breakpoints: [] });

    const memoryReference = inside.frames[0].instructionPointerReference;
    const { instructions } = await editor.ask('disassemble', {
      memoryReference,
      instructionOffset: -200,
      instructionCount: 400,
    });
    assert.deepEqual(
      [instructions.length, instructions[200].address, instructions[200].line],
      [400, memoryReference, 2],
    );
    assert(
      instructions.every(
        ({ address }, index) => index === 0 || BigInt(address) > BigInt(instructions[index - 1].address),
      ),
    );
    const product = instructions.slice(200).find(({ instruction }) => instruction.startsWith('v_mul_lo_u32'));
    const pcOf = ({ frames }) => frames[0].instructionPointerReference;
    assert.equal(pcOf(await editor.move('next', { granularity: 'instruction' })), instructions[201].address);
    assert.equal(pcOf(await editor.move('stepBack', { granularity: 'instruction' })), memoryReference);
    await editor.ask('setInstructionBreakpoints', {
      breakpoints: [{ instructionReference: product.address, condition: 'x == 4' }],
    });
    assert.equal(pcOf(await editor.move('continue')), product.address);
    await editor.ask('setInstructionBreakpoints', { breakpoints: [] });

    assert.equal((await editor.move('stepOut')).line, 12);
    assert.match(editor.printed('console'), /Value returned is \$1 = 16\n/);
    assert.equal((await editor.move('next')).line, 16);
    assert.equal(await editor.valueOf('tally[4]'), '16');
    assert.equal((await editor.move('stepBack')).line, 12);
    assert.equal(await editor.valueOf('tally[4]'), '0');
    assert.equal((await editor.move('stepIn')).frames[0].name, 'square');

    await editor.breakAt(ARMS_SOURCE, { line: 8 });
    const back = await editor.move('reverseContinue');
    assert.deepEqual([back.reason, back.line], ['breakpoint', 8]);
    assert.equal((await editor.move('reverseContinue')).description, 'The recording ends here');
    await editor.breakAt(ARMS_SOURCE);
    assert.equal((await editor.move('continue')).reason, 'terminated');
    assert.match(editor.printed('console'), /\{31, -1, 29, 784, -1, 676, 25,/);
  }));

test('ten thousand waves make a short list, and any of them can be reached', () =>
  withEditor(async (editor) => {
    const line = lineOf('in the crowd');
    const stop = await editor.begin(tour('crowd', { seed: 1 }), () =>
      editor.breakAt(SOURCE, { line, hitCondition: '==5000' }),
    );
    const waves = (await editor.ask('threads')).threads.filter(({ name }) => name.includes('crowd'));
    assert.equal(waves.length, 32);
    assert(waves.some(({ id }) => id === stop.threadId));
    assert.match(waves.at(-1).name, /\(and \d+ more waves\)$/);

    const all = Array.from((await editor.valueOf('info threads', 'repl')).matchAll(/^. (\d+) +AMDGPU/gm), ([, id]) =>
      Number(id),
    );
    const unlisted = all.find((id) => !waves.some((wave) => wave.id === id));
    await editor.evaluate(`thread ${unlisted}`, 'repl');
    assert.equal((await editor.halt()).threadId, unlisted);
    assert((await editor.ask('threads')).threads.some(({ id }) => id === unlisted));
    assert.equal((await editor.move('continue')).reason, 'terminated');
    assert(editor.bodiesOf('thread').length < 100);
  }));

test("a frame's name has the details that are asked for, on either side", async () => {
  for (const mode of ['host', 'inspect']) {
    await withEditor(async (editor) => {
      const condition = { line: lineOf('calls twice'), condition: 'id == 7', hitCondition: null };
      const { threadId } = await editor.begin(tour(mode), () => editor.breakAt(SOURCE, condition));
      const nameWith = async (format) => (await editor.ask('stackTrace', { threadId, format })).stackFrames[0].name;
      assert.equal(await nameWith({ parameters: true }), 'survey(id)');
      const all = { parameters: true, parameterTypes: true, parameterNames: true, parameterValues: true, line: true };
      assert.equal(await nameWith({ ...all, hex: true }), `survey(int id = 0x7) line ${condition.line}`);
    });
  }
});

test('a fault is an exception, in the lane that made it', () =>
  withEditor(async (editor) => {
    const stop = await editor.begin(tour('stray'));
    assert.deepEqual([stop.reason, stop.line], ['exception', lineOf('faults')]);
    assert.equal(await editor.valueOf('threadIdx.x'), '5');
    const { exceptionId, description } = await editor.ask('exceptionInfo', { threadId: stop.threadId });
    assert.equal(exceptionId, 'SIGSEGV');
    assert.match(description, /0x0\b/);
    assert.equal((await editor.ask('exceptionInfo', { threadId: 1 })).exceptionId, 'none');
    await editor.ask('terminate');
    assert.equal((await editor.halt()).reason, 'terminated');
  }));

test('a finding of the checks is an exception, once its box is ticked', () =>
  withEditor(async (editor) => {
    const stop = await editor.begin(tour('overrun'), () => {
      assert.equal(editor.capabilities.exceptionBreakpointFilters[0].filter, 'check');
      return editor.ask('setExceptionBreakpoints', { filters: ['check'] });
    });
    assert.deepEqual(
      [stop.reason, stop.line, await editor.valueOf('threadIdx.x')],
      ['exception', lineOf('overruns'), '127'],
    );
    const { exceptionId, description } = await editor.ask('exceptionInfo', { threadId: stop.threadId });
    assert.equal(exceptionId, 'out-of-bounds');
    assert.match(description, /512/);
    assert.equal((await editor.move('continue')).reason, 'terminated');
    assert.doesNotMatch(editor.printed('stderr'), /record/);
  }));

test('a core opens at its fault, with the source that it holds', () =>
  withEditor(async (editor) => {
    const { reason, frames, line } = await editor.begin({ core: 'test/cores/version-1.core' });
    const { content } = await editor.ask('source', frames[0].source);
    assert.deepEqual([reason, content.split('\n')[line - 1]], ['exception', '  return table[index];']);
    await assert.rejects(editor.move('next'), /core/);
  }));

test('a kernel that spins is paused, and ends with the editor', () =>
  withEditor(async (editor) => {
    await editor.begin(tour('spin'), () => editor.ask('setFunctionBreakpoints', { breakpoints: [{ name: 'spin' }] }));
    await editor.ask('setFunctionBreakpoints', { breakpoints: [] });
    const [, pid] = /process (\d+)/.exec(await editor.valueOf('info inferiors', 'repl'));
    await editor.ask('continue', { threadId: editor.stop.threadId });
    assert((await editor.ask('threads')).threads.length > 0);
    await assert.rejects(editor.ask('stackTrace', { threadId: 1 }), { message: 'notStopped' });
    const stop = await editor.move('pause', { threadId: 1 });
    assert.deepEqual([stop.reason, stop.frames.at(-1).name], ['pause', 'spin']);
    await editor.ask('continue', { threadId: stop.threadId });
    editor.child.stdin.end();
    await editor.closed;
    assert.throws(() => assert.doesNotMatch(readFileSync(`/proc/${pid}/stat`, 'utf8'), /\) [ZX] /));
  }));

test('an editor attaches to a program that hangs, and leaves it to go on', async (t) => {
  const running = startWavebreak(['run', TOUR, 'spin']);
  const ended = once(running, 'close');
  t.after(() => running.kill());
  await once(running.stdout, 'data');
  await withEditor(async (editor) => {
    let stop = await editor.begin(
      { pid: String(running.pid) },
      () => editor.breakAt(SOURCE, { line: lineOf('spins') }),
      'attach',
    );
    assert.equal(stop.reason, 'attach');
    if (stop.threadId === 1) stop = await editor.move('continue');
    await editor.ask('setExpression', { expression: '*flag', value: '1', frameId: stop.frames.at(-1).id });
  });
  assert.deepEqual(await ended, [0, null]);
});

test('terminate ends a program that was attached to', async (t) => {
  const running = startWavebreak(['run', TOUR, 'spin']);
  const ended = once(running, 'close');
  t.after(() => running.kill());
  await once(running.stdout, 'data');
  await withEditor(async (editor) => {
    await editor.begin({ pid: running.pid }, undefined, 'attach');
    assert.equal((await editor.move('terminate')).reason, 'terminated');
  });
  assert.deepEqual(await ended, [128 + 9, null]);
});

test('the program gets its arguments, folder and environment, and its output stays out of the protocol', async (t) => {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'my café ')));
  t.after(() => rmSync(cwd, { recursive: true }));
  await withEditor(async (editor) => {
    const settings = {
      program: TOUR,
      args: ['babble', 'two words', "$(it's)", ''],
      cwd,
      env: { GREETING: 'a "b" $c' },
      noDebug: true,
    };
    const stop = await editor.begin(settings, () =>
      editor.ask('setFunctionBreakpoints', { breakpoints: [{ name: 'babble' }] }),
    );
    assert.equal(stop.reason, 'terminated');
    const lines = editor.printed('stdout').split('\n');
    assert.deepEqual(lines.slice(0, 7), [
      'Content-Length: 2\r',
      '\r',
      '{}',
      '^done',
      '*stopped,reason="exited"',
      '(gdb) ',
      '\ufffd café',
    ]);
    assert.deepEqual(lines.slice(5006), ['line 4999 of the flood', `in ${cwd} with a "b" $c`]);
    assert.equal(editor.printed('stderr'), 'read -1\n');
    assert.deepEqual(editor.bodiesOf('exited'), [{ exitCode: 5 }]);
  });
});

test('bad settings and requests get errors that name the cause, and the session goes on', () =>
  withEditor(async (editor) => {
    await editor.ask('initialize', { adapterID: 'wavebreak', linesStartAt1: false, pathFormat: 'uri' });
    const mistakes = [
      [{}, /needs "program"/],
      [{ program: 7 }, /"program" must be a path/],
      [{ program: '/no/such/app' }, /\/no\/such\/app/],
      [{ ...ARMS, cwd: '/no/such/folder' }, /\/no\/such\/folder/],
      [{ ...ARMS, env: ['A=1'] }, /"env" must be an object/],
      [{ ...ARMS, seed: -1 }, /"seed".* whole number/],
      [{ ...ARMS, kernel: 'legs' }, /legs/],
      [{ ...ARMS, commands: ['brake 3'] }, /Undefined command: "brake"/],
    ];
    for (const [settings, message] of mistakes) await assert.rejects(editor.ask('launch', settings), message);
    await assert.rejects(editor.ask('attach', {}), /needs "pid"/);
    await assert.rejects(editor.ask('stackTrace', { threadId: 1 }), /No program/);
    editor.child.stdin.write('Content-Length: 3\r\n\r\n{"a');

    // Breakpoints may come before the launch, and this editor counts lines from 0 and names files by URI.
    const uri = pathToFileURL(ARMS_SOURCE).href;
    assert.equal((await editor.breakAt(uri, { line: 8 }))[0].verified, false);
    await editor.ask('configurationDone');
    await editor.ask('launch', ARMS);
    const { line, frames } = await editor.halt();
    assert.deepEqual([line, frames[0].source.path, await editor.valueOf('id % 3')], [8, uri, '0']);
    assert.equal(editor.bodiesOf('breakpoint')[0].breakpoint.verified, true);

    const requests =
      'constructor setBreakpoints stackTrace scopes variables setVariable evaluate next readMemory disassemble';
    for (const command of requests.split(' ')) {
      for (const args of [
        undefined,
        7,
        { threadId: 'x', frameId: -1, source: null, expression: {}, memoryReference: '0x' },
      ])
        await assert.rejects(
          editor.ask(command, args),
          ({ message }) => !/Internal|undefined|NaN/.test(message) || assert.fail(`${command}: ${message}`),
        );
    }
    await assert.rejects(editor.ask('readMemory', { memoryReference: '0', count: 2 ** 31 }), /At most/);
    assert.equal((await editor.move('continue')).reason, 'terminated');
  }));
