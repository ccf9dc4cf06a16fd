/** The stack and the variables of the thread in focus, on either side. */

import { instanceOf } from '../commands/present/threads.js';
import { attempt } from '../common/user-error.js';
import type { Service } from '../service/index.js';
import { readableStack } from '../service/index.js';
import type { Focus } from './protocol.js';
import { placeOf } from './terms.js';

const MAX_VALUE_CHARACTERS = 300;

export async function focusOf({ selection }: Service): Promise<Focus | undefined> {
  const { thread, frame: level } = selection;
  if (thread?.state !== 'stopped') return undefined;
  const frames = await readableStack(thread);
  // gdb refuses if the stack is corrupt, and the rest of the page is still of use then.
  const variables = (await attempt(async () => (frames[level] ?? frames.at(-1))?.variables())) ?? [];
  return {
    thread: thread.id,
    lane: thread.lane,
    program: instanceOf(thread)?.id,
    level,
    frames: frames.map(({ function: name = '??', position }) => ({
      function: name,
      place: position?.line ? placeOf(position) : undefined,
    })),
    variables: variables.map(({ name, value }) => ({ name, value: abridged(value) })),
  };
}

function abridged(value: string): string {
  return value.length > MAX_VALUE_CHARACTERS ? `${value.slice(0, MAX_VALUE_CHARACTERS)}…` : value;
}
