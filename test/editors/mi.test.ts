// `wavebreak-gdb -i=mi`. Stock gdb says what to expect of all that it has too, and ROCgdb's manual of the rest.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { startWavebreak, wavebreak } from '../support/cli.ts';
import { fromRoot } from '../support/paths.ts';
import { isWellFormed, withMi } from './mi-client.ts';
import { lineOf, TOUR } from './programs.ts';

const breakAt = (comment, options = '') => `-break-insert ${options} tour.hip:${lineOf(comment)}`;

const SCRIPT = readFileSync(fromRoot('test/editors/like-gdb.mi'), 'utf8').match(/^[^#\n].*/gm);

/** Leaves out what must differ: addresses, the names of threads, and the device's location beside the host's. */
function generalised(line) {
  return line
    .replace(/^\d+/, '')
    .replace(/(\w+#0x|0x(?=[\da-f]{9}))[\da-f]+/g, 'ADDRESS')
    .replace(/,(thread-id|lane-id|core|arch|hit-lanes|locno|file)="[^"]*"/g, '')
    .replace(/(?<=bkpt=\{number="2".*,)addr=.*(?=,cond=)|,locations=.*(?=\}$)/g, '');
}

function play(mode, command) {
  const answer = async (mi) => {
    await mi.send(breakAt('calls twice', '-t -c "id == 7"'));
    const answers = [];
    for (const line of ['-exec-run', ...SCRIPT]) {
      await mi.ask(line);
      const resumes = mi.heard.at(-1).endsWith('^running');
      if (resumes) await mi.until(/^\*stopped/).then(() => mi.until(/^\(gdb\)/));
      const records = mi.heard.filter((each) =>
        (resumes ? /^(\d+\^|\*stopped|=breakpoint-deleted)/ : /^[^(]/).test(each),
      );
      answers.push([line, ...records.map(generalised)].join('\n').replaceAll('"\n~"', ''));
    }
    return answers;
  };
  return withMi(['--args', TOUR, mode], answer, command);
}

test("the answers for a host thread and for a lane are gdb's", async () => {
  const expected = await play('host', ['gdb']);
  assert(expected.some((answer) => answer.includes('return-value="46"')));
  for (const mode of ['host', 'inspect']) {
    const differences = (await play(mode)).flatMap((answer, index) =>
      answer === expected[index] ? [] : `${mode}: ${answer}\ngdb: ${expected[index]}`,
    );
    assert.equal(differences.join('\n'), '');
  }
});

test('the grammar check can fail', () => {
  for (const line of ['^done,a={"x"}', '^done,a=[b="1","2"]', '^done,a="é"', '^done,a="1",', 'hello', '~"a"b"'])
    assert(!isWellFormed(line), line);
});

test("lanes, address spaces and the device's listings are ROCgdb's", () =>
  withMi([], async (mi) => {
    const evaluate = async (words) => (await mi.send(`-data-evaluate-expression ${words}`)).value;
    assert.equal((await mi.ask('-lane-info')).msg, 'No thread selected.');
    await mi.send(`-file-exec-and-symbols ${TOUR}`);
    await mi.send('-exec-arguments mirror');
    await mi.send(breakAt('even', '-t -c "id > 1 && id < 7"'));
    await mi.send('-interpreter-exec console record');
    assert.equal(mi.records('=record-started').length, 1);
    const stop = await mi.move('-exec-run');
    const thread = stop['thread-id'];
    assert.deepEqual([stop['hit-lanes'], stop['lane-id'], stop.frame.arch], ['2 4 6', '2', 'amdgcn:gfx906']);
    assert(mi.records('=thread-created').some(({ id }) => id === thread));
    assert(mi.records('=library-loaded').some(({ id }) => /^(file|memory):\/\//.test(id)));

    const { lanes } = await mi.send('-lane-info "0-1 4"');
    assert.deepEqual(
      lanes.map(({ id, state, frame }) => [id, state, frame?.func]),
      [
        ['0', 'A', 'mirror'],
        ['1', 'I', undefined],
        ['4', 'A', 'mirror'],
      ],
    );
    assert.equal(lanes[2]['target-id'], 'AMDGPU Lane 1:1:1:1/4 (0,0,0)[4,0,0]');
    assert.equal((await mi.send('-lane-info')).lanes.length, 64);
    assert.equal((await mi.ask('-lane-info -1')).msg, 'negative value');

    const selected = await mi.send(`-thread-select -l 4 ${thread}`);
    assert.deepEqual([selected['new-thread-id'], selected['lane-id'], selected.frame.level], [thread, '4', '0']);
    assert.deepEqual(
      [await evaluate('--lane 10 id'), await evaluate(`--thread ${thread} --lane 12 id`), await evaluate('id')],
      ['10', '12', '4'],
    );
    assert.match((await mi.ask('-data-evaluate-expression --lane 64 id')).msg, /64/);
    assert.equal((await mi.send('-var-create --lane 10 ten * next'))['lane-id'], '10');
    await mi.send('-var-create here @ next');
    for (const lane of ['6', '6']) {
      await mi.send(`-interpreter-exec console "lane ${lane}"`);
      assert.deepEqual(
        mi.records('=thread-selected').map((record) => [record.id, record['lane-id']]),
        [[thread, lane]],
      );
    }

    await mi.move('-exec-next');
    const changes = async () =>
      (await mi.send('-var-update 1 *')).changelist.map(({ name, value }) => `${name}=${value}`);
    assert.deepEqual(await changes(), ['here=3', 'ten=5']);
    assert.equal((await mi.move('-exec-next --reverse')).frame.line, String(lineOf('even')));
    assert.deepEqual(await changes(), ['here=0', 'ten=0']);
    assert.equal((await mi.move('-exec-continue --reverse')).reason, 'no-history');
    await mi.move('-interpreter-exec console "record goto end"');
    await mi.send(`-thread-select -l 6 ${thread}`);

    const owners = {
      private_lane: { 'thread-id': thread, 'lane-id': '6' },
      private_wave: { 'thread-id': thread },
      local: { 'thread-group': 'i1' },
    };
    for (const [space, owner] of Object.entries(owners)) {
      const addr = `${space}#0x0000000000000004`;
      await mi.send(`-interpreter-exec console "print *(int *) ${space}#4 = 258"`);
      assert.deepEqual(mi.records('=memory-changed'), [{ ...owner, addr, len: '0x4' }]);
      const [{ begin, contents }] = (await mi.send(`-data-read-memory-bytes ${space}#4 4`)).memory;
      assert.deepEqual([begin, contents], [addr, '02010000']);
      assert.deepEqual((await mi.send(`-data-read-memory ${space}#4 d 4 1 1`)).memory, [{ addr, data: ['258'] }]);
    }
    await mi.send('-data-evaluate-expression "*(int *) generic#(long) private_lane#4 = 259"');
    const addr = 'generic#0x0002000000000004';
    assert.deepEqual(mi.records('=memory-changed'), [{ ...owners.private_lane, addr, len: '0x4' }]);

    const agents = await mi.send('-agent-info');
    assert.deepEqual([agents.agents[0].architecture, agents['current-agent-id']], ['gfx906', '1.1']);
    assert.equal((await mi.send('-queue-info 1.1')).queues[0].type, 'HSA');
    const [dispatch] = (await mi.send('-dispatch-info')).dispatches;
    assert.deepEqual([dispatch.id, dispatch.grid, dispatch.workgroup], ['1.1', '[128,1,1]', '[128,1,1]']);
    assert.deepEqual(await mi.send('-wave-info'), { total: '2', running: '0', 'single-stepping': '0', stopped: '2' });
    assert.equal((await mi.send('-gdb-show amdgpu precise-memory'))['effective-value'], 'on');

    const exec = (await mi.send('-data-list-register-names'))['register-names'].indexOf('exec');
    assert.equal(
      (await mi.send(`-data-list-register-values x ${exec}`))['register-values'][0].value,
      `0x${'f'.repeat(16)}`,
    );
    const [source] = (await mi.send('-data-disassemble -s $pc -e "$pc + 16" -- 5')).asm_insns;
    assert.deepEqual(
      [source.line, source.line_asm_insn[0].address],
      [String(lineOf('even') + 3), (await mi.send('-stack-info-frame')).frame.addr],
    );

    assert.match((await mi.ask(breakAt('even', '-c later'))).msg, /No symbol "later"/);
    assert.equal((await mi.send(breakAt('even', '-c later --force-condition'))).bkpt.cond, 'later');

    await mi.send('-interpreter-exec console "thread 1"');
    assert.equal(mi.records('=thread-selected')[0]['lane-id'], undefined);
    assert.equal((await mi.move('-exec-continue')).reason, 'exited-normally');
    assert.equal(mi.stream('@'), 'out[0] = 382\n');
    assert.equal((await mi.send('-var-update ten')).changelist[0].in_scope, 'false');
  }));

test('in non-stop mode each wave stops and goes on by itself', () =>
  withMi(['--args', TOUR, 'mirror'], async (mi) => {
    for (const line of ['-gdb-set mi-async on', '-gdb-set non-stop on', breakAt('sets next')]) await mi.send(line);
    const [first, second] = [await mi.move('-exec-run'), await mi.until(/^\*stopped/)];
    assert.deepEqual(second['stopped-threads'], [second['thread-id']]);
    const stepped = await mi.move(`-exec-next --thread ${second['thread-id']}`);
    assert.deepEqual(mi.records('*running'), [{ 'thread-id': second['thread-id'] }]);
    assert.equal(stepped.frame.line, String(lineOf('sets next') + 1));
    const { threads } = await mi.send('-thread-info');
    const stateOf = (id) => threads.find((each) => each.id === id).state;
    assert.deepEqual([stateOf('1'), stateOf(first['thread-id'])], ['running', 'stopped']);
    assert.equal((await mi.move('-exec-continue --all')).reason, 'exited-normally');
  }));

test('--thread-group stops and resumes one inferior of two', () =>
  withMi(['--args', TOUR, 'spin'], async (mi) => {
    for (const line of ['-gdb-set mi-async on', '-gdb-set non-stop on', 'clone-inferior', '-break-insert main'])
      await mi.send(line);
    assert.match((await mi.ask('-exec-run --all')).msg, /one by one/);
    for (const group of ['i1', 'i2']) await mi.move(`-exec-run --thread-group ${group}`);
    const stateOf = async (id) => (await mi.send(`-thread-info ${id}`)).threads[0].state;
    const states = async () => [await stateOf(1), await stateOf(2)];
    await mi.send('-exec-continue --thread-group i2');
    assert.deepEqual(await states(), ['stopped', 'running']);
    await mi.send('-exec-continue --thread-group i1');
    await mi.send('-exec-interrupt --thread-group i2');
    assert.deepEqual(await states(), ['running', 'stopped']);
  }));

test('a read that starts before an allocation gives its end, and a lone location that is off is listed', () =>
  withMi(['--args', TOUR, 'mirror'], async (mi) => {
    await mi.send(breakAt('even'));
    await mi.move('-exec-run');
    const [{ offset, contents }] = (await mi.send('-data-read-memory-bytes -o -5 out 8')).memory;
    assert.deepEqual([Number(offset), contents], [5, '000000']);
    assert.match((await mi.ask('-var-create v 0x40 id')).msg, /--frame/);
    await mi.send('disable 1.1');
    assert.equal(mi.records('=breakpoint-modified')[0].bkpt.locations[0].enabled, 'n');
  }));

test('a client attaches, interrupts in both ways, and detaches', async (t) => {
  const running = startWavebreak(['run', TOUR, 'spin']);
  const ended = once(running, 'close');
  t.after(() => running.kill());
  await once(running.stdout, 'data');
  await withMi([], async (mi) => {
    assert.equal((await mi.move(`-target-attach ${running.pid}`))['stopped-threads'], 'all');
    await mi.send(breakAt('spins', '-t'));
    const { 'thread-id': wave } = await mi.move('-exec-continue');
    await mi.send('-exec-continue');
    mi.child.kill('SIGINT');
    assert.equal((await mi.until(/^\*stopped/))['signal-name'], 'SIGINT');
    await mi.send('-exec-continue');
    assert.equal((await mi.move('-exec-interrupt'))['thread-id'], wave);
    await mi.send('-data-evaluate-expression "*flag = 1"');
    await mi.send('-target-detach');
    assert.deepEqual(mi.records('=thread-group-exited'), [{ id: 'i1' }]);
  });
  assert.deepEqual(await ended, [0, null]);
});

test("a script as Windows saves it is read, and the program's output passes for no record", async () => {
  const input = `\ufeff1-break-insert twice\r\n2-exec-run\r\n3-gdb-exit`;
  const { status, stdout } = await wavebreak(['debug', '--interpreter=mi2', '--args', TOUR, 'babble'], { input });
  const records = stdout.split('\n').filter((line) => /^(\d*\^|\*stopped)/.test(line));
  assert.match(records[0], /^1\^done,bkpt=\{number="1".*\},\{number="1\.1".*\},\{number="1\.2"/);
  assert.deepEqual(records.slice(1), ['2^running', '*stopped,reason="exited",exit-code="02"', '3^exit']);
  assert.equal(status, 0);
});

test('-exec-return and -exec-jump move a wave', () =>
  withMi(['--args', TOUR, 'inspect'], async (mi) => {
    await mi.send(breakAt('in twice', '-t -c "x == 3 && box.count == 12"'));
    await mi.move('-exec-run');
    assert.equal((await mi.send('-exec-return 1000+box.count')).frame.func, 'survey');
    await mi.move('-exec-next');
    assert.equal((await mi.send('-data-evaluate-expression sum')).value, '1012');
    await mi.send(breakAt('hides id', '-t -c "box.count == 12"'));
    await mi.send('-gdb-set var id = 5');
    const { frame } = await mi.move(`-exec-jump tour.hip:${lineOf('hides id')}`);
    assert.equal(frame.line, String(lineOf('hides id')));
    assert.equal((await mi.send('-data-evaluate-expression id')).value, '5');
    await mi.send('-break-insert -t twice');
    await mi.move('-exec-jump twice');
    assert.match(mi.stream('&'), /^warning: twice is not in `survey/);
  }));
