/**
 * What the page's controls do. Each calls the service, and is shown in the console as the command that does the same.
 */
import type { Interpreter } from '../commands/command.js';
import { errors as commandErrors } from '../commands/errors.js';
import { createBreakpoint } from '../commands/groups/breakpoints.js';
import { goTo, stopRecording } from '../commands/groups/reverse.js';
import { resume, run } from '../commands/groups/running.js';
import { goToFrame } from '../commands/groups/stack.js';
import { switchTo } from '../commands/groups/threads.js';
import type { Resume } from '../service/index.js';
import { commandOf, parseDiagnosticId } from '../service/index.js';
import type { Action } from './protocol.js';

/** The command that would do the same, and what carries the action out. */
export function planOf(interpreter: Interpreter, action: Action): [line: string, action: () => Promise<void>] {
  const { service } = interpreter;
  switch (action.kind) {
    case 'resume': {
      const { step, into, reverse } = action;
      const request = { step, into, reverse } as Resume;
      return [`${reverse ? 'reverse-' : ''}${commandOf(request)}`, () => resume(interpreter, request)];
    }
    case 'advance':
      return [`advance ${action.location}`, () => resume(interpreter, { step: 'advance', location: action.location })];
    case 'run':
      return ['run', () => run(interpreter)];
    case 'break':
      return [`break ${action.location}`, () => createBreakpoint(interpreter, { location: action.location })];
    case 'delete':
      return [
        `delete ${action.numbers.join(' ')}`,
        async () => {
          for (const number of action.numbers) await service.breakpoints.remove(number);
        },
      ];
    case 'thread': {
      const [number, inferior] = action.thread.split('.').map(Number).reverse();
      return [
        `thread ${action.thread} ${action.lane ?? ''}`.trim(),
        async () => switchTo(interpreter, service.threads.byId(number, inferior), action.lane),
      ];
    }
    case 'frame':
      return [`frame ${action.level}`, () => goToFrame(interpreter, action.level)];
    case 'up':
      return ['up', () => goToFrame(interpreter, service.selection.frame + 1, commandErrors.initialFrame())];
    case 'down':
      return ['down', () => goToFrame(interpreter, service.selection.frame - 1, commandErrors.bottomFrame())];
    case 'record':
      if (action.on) return ['record', async () => service.history.start(service.selection.inferior)];
      return ['record stop', async () => stopRecording(interpreter)];
    case 'present':
      return ['record goto end', () => goTo(interpreter, { kind: 'end' })];
    case 'dispatch':
      return [`record goto dispatch ${action.id}`, () => goTo(interpreter, { kind: 'dispatch', id: action.id })];
    case 'origin':
      return [
        `origin ${action.expression}`,
        () => goTo(interpreter, { kind: 'origin', expression: action.expression }),
      ];
    case 'assign': {
      const assignment = `${action.variable} = ${action.expression}`;
      return [`set ${assignment}`, async () => void (await interpreter.here.expressions.text(assignment))];
    }
    case 'check':
      return [`set check ${action.on ? 'on' : 'off'}`, () => service.configure('check', action.on)];
    case 'check-from':
      return [
        `set check-from ${action.id}`.trim(),
        async () => service.configure('checkFrom', action.id && parseDiagnosticId(action.id)),
      ];
  }
}
