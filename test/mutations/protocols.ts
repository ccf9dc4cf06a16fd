// Subjects that speak to a whole wavebreak, stopped in a wave, as an editor does. None of them resumes it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { UserError } from '../../dist/common/user-error.js';
import { Editor } from '../editors/dap-client.ts';
import { withMi } from '../editors/mi-client.ts';
import { startWavebreak } from '../support/cli.ts';
import { fromRoot } from '../support/paths.ts';
import { mutateJson, mutateText } from './mutate.ts';

/** It builds them as it loads. */
const programs = () => import('../editors/programs.ts');

const DEVICE_COMMANDS = [
  ...['-lane-info "0-1 4"', '-stack-list-locals --lane 2 --frame 0 1', '-thread-info 1', '-wave-info', '-queue-info'],
  ...['-data-disassemble -s $pc -e "$pc + 16" -- 5', '-data-disassemble -f tour.hip -l 20 -n 4 -- 1'],
  ...['-data-list-register-values x 0 300', '-data-list-register-names 1 2', '-symbol-list-lines tour.hip'],
  ...['-data-read-memory-bytes private_lane#0 16', '-break-condition --force 1 id == 3', '-break-info 1'],
];

/** The command's name stays. The client holds each line to the grammar, and takes no internal error. */
export async function miCommands() {
  const { lineOf, TOUR } = await programs();
  const script = readFileSync(fromRoot('test/editors/like-gdb.mi'), 'utf8').match(/^-(?!exec|interpreter|gdb).*/gm);
  const parts = [...script, ...DEVICE_COMMANDS, ...DEVICE_COMMANDS].map((line) => /^(\S+) ?(.*)/.exec(line).slice(1));
  const mi = await new Promise((resolve) => {
    withMi(['--args', TOUR, 'inspect'], (client) => {
      resolve(client);
      return client.closed;
    });
  });
  await mi.send(`-break-insert -c "id == 7" tour.hip:${lineOf('calls twice')}`);
  await mi.move('-exec-run');
  for (const line of script.filter((each) => /^-var-(create|list)/.test(each))) await mi.ask(line);
  return async (random, note) => {
    const [name, rest] = random.pick(parts);
    const text = mutateText(random, random.chance(0.2) ? parts.map(([, each]) => each) : [rest]);
    const { msg } = await mi.ask(note(`${name} ${text.replaceAll('\r', '')}`));
    if (msg !== undefined) throw new UserError(msg);
  };
}

async function requestsAtStop(editor, path, line) {
  const { threadId, frames } = editor.stop;
  const [{ id: frameId, instructionPointerReference: pc }] = frames;
  const { variablesReference } = await editor.scope('Locals');
  const row = await editor.evaluate('row');
  const { memoryReference } = row;
  const { dataId } = await editor.ask('dataBreakpointInfo', { variablesReference, name: 'sum' });
  const [format, condition, hitCondition] = [{ hex: true }, 'id == 3', '>=2'];
  return [
    ['stackTrace', { threadId, startFrame: 0, levels: 2, format: { parameters: true, parameterValues: true } }],
    ['scopes', { frameId }],
    ['variables', { variablesReference, format }],
    ['variables', { variablesReference: row.variablesReference, filter: 'indexed', start: 1, count: 2 }],
    ['evaluate', { expression: 'box.count + row[1]', frameId, context: 'watch', format }],
    ['evaluate', { expression: 'cursor', frameId, context: 'hover' }],
    ['setVariable', { variablesReference, name: 'sum', value: '4', format }],
    ['setExpression', { expression: 'row[0]', value: '4', frameId }],
    ['completions', { text: 'print bo', column: 9, line: 1, frameId }],
    ['readMemory', { memoryReference, offset: 4, count: 8 }],
    ['writeMemory', { memoryReference, offset: 4, data: 'AQID', allowPartial: true }],
    ['disassemble', { memoryReference: pc, offset: 0, instructionOffset: -2, instructionCount: 4 }],
    ['source', { source: { sourceReference: 1 }, sourceReference: 1 }],
    ['exceptionInfo', { threadId }],
    ['dataBreakpointInfo', { variablesReference, name: 'row', frameId }],
    ['dataBreakpointInfo', { name: memoryReference, bytes: 4, asAddress: true }],
    ['setDataBreakpoints', { breakpoints: [{ dataId, accessType: 'read', condition, hitCondition }] }],
    ['setBreakpoints', { source: { path }, breakpoints: [{ line, condition, hitCondition, logMessage: 'at {id}' }] }],
    ['setBreakpoints', { source: { path: `file://${path}` }, lines: [line] }],
    ['setFunctionBreakpoints', { breakpoints: [{ name: 'twice', condition, hitCondition }] }],
    ['setInstructionBreakpoints', { breakpoints: [{ instructionReference: pc, offset: 4, condition }] }],
    ['setExceptionBreakpoints', { filters: ['throw'] }],
  ];
}

export async function dapRequests() {
  const { lineOf, SOURCE, TOUR } = await programs();
  const editor = new Editor(startWavebreak(['dap']));
  const line = lineOf('calls twice');
  await editor.begin({ program: TOUR, args: ['inspect'] }, () =>
    editor.breakAt(SOURCE, { line, condition: 'id == 7' }),
  );
  const requests = await requestsAtStop(editor, SOURCE, line);
  return async (random, note) => {
    const [command, original] = random.pick(requests);
    const args = mutateJson(random, original);
    note(`${command} ${JSON.stringify(args)}`);
    const answer = await editor.ask(command, args).catch((error) => error);
    assert.doesNotMatch(JSON.stringify([answer?.message ?? answer, editor.events.splice(0)]), /Internal error/);
    if (answer instanceof Error) throw answer instanceof assert.AssertionError ? answer : new UserError(answer.message);
  };
}
