/** The stack and the variables of the thread in focus, on either side. */
import { textOf, tuplesOf } from '../session/host/mi.js';
import { stackOf } from '../session/inspection/stop-summary.js';
import type { Session } from '../session/session.js';
import type { Focus, Variable } from './protocol.js';
import { threadId } from './terms.js';

const MAX_VALUE_CHARACTERS = 300;

export async function focusOf(session: Session): Promise<Focus | undefined> {
  const { focus } = session;
  if (focus?.thread.state !== 'stopped') return undefined;
  const { thread, frameLevel: level } = focus;
  const frames = await stackOf(session);
  const variables = thread.kind === 'wave' ? laneVariables(session) : await hostVariables(session);
  return {
    thread: threadId(session, thread),
    lane: thread.kind === 'wave' ? thread.lane : undefined,
    level,
    frames: frames.map(({ name = '??', path, line }) => ({
      function: name,
      place: path && line ? { path, line } : undefined,
    })),
    variables: variables.map(({ name, value }) => ({ name, value: abridged(value) })),
  };
}

function abridged(value: string): string {
  return value.length > MAX_VALUE_CHARACTERS ? `${value.slice(0, MAX_VALUE_CHARACTERS)}…` : value;
}

function laneVariables(session: Session): Variable[] {
  const { evaluator } = session;
  const frame = session.focusedFrame();
  return frame ? [...evaluator.frameParameters(frame), ...evaluator.frameLocals(frame)] : [];
}

async function hostVariables({ host }: Session): Promise<Variable[]> {
  // gdb refuses if the stack is corrupt, and the rest of the page is still of use then.
  const answer = await host?.mi('-stack-list-variables', '--simple-values').catch(() => undefined);
  return tuplesOf(answer?.variables).map(({ name, value, type }) => ({
    name: String(name),
    value: textOf(value) ?? `${type} {...}`,
  }));
}
