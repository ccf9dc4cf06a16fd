import { UserError } from '../../common/user-error.js';

const error = (message: string): UserError => new UserError(message);

export const errors = {
  notRecording: () =>
    error('Nothing has been recorded. Type "record", before "run" or at any stop, and go forwards from there.'),
  nothingYet: () => error('The recording is still empty: the program has not used the GPU since "record".'),
  alreadyRecording: () => error('The process is already being recorded.  Use "record stop" to stop recording first.'),
  noRecording: () => error('No recording is currently active.'),
  nonStop: () => error('A recording needs all-stop mode, so that the present stands still. Type "set non-stop off".'),
  cannotRecord: () => error('This device does not run, so it cannot be recorded.'),
  otherInferior: (number: number) =>
    error(`The recording is of inferior ${number}. Select it with "inferior ${number}".`),
  stopsInPast: () => error('Go to the present first, with "goto-bookmark end".'),
  hostThread: () =>
    error(
      'Host threads stay in the present, so only a wave can step backwards.\n' +
        'To get to one, set a breakpoint in the kernel and use "reverse-continue", or use "origin".',
    ),
  forwardOnly: (command: string) => error(`"${command}" cannot run backwards.`),
  signalInPast: () => error('A signal would change the past. Go to the present first, with "goto-bookmark end".'),
  noWaveRecorded: () => error('No wave has run during the recording.'),
  noBookmark: (name: string) => error(`No bookmark ${name}. "info bookmarks" lists them.`),
  bookmarkDropped: (name: string) =>
    error(`Bookmark ${name} is older than the oldest part of the recording. "info record" says why.`),
  noDispatch: (id: number) => error(`The recording does not hold the start of dispatch ${id}.`),
  notInMemory: (expression: string) =>
    error(
      `"${expression}" is not in memory, so it has no last write. If it is in a register, "watch ${expression}" and ` +
        '"reverse-continue" find its last change.',
    ),
  notAssigned: (expression: string) =>
    error(`No statement assigns "${expression}". Name a variable, a part of one, or an element of a tensor argument.`),
  hostMemory: (expression: string) =>
    error(
      `"${expression}" lies in the host's own memory, which is not recorded. Name the device buffer that it was ` +
        'copied from.',
    ),

  badBookmarkName: (name: string) =>
    error(`"${name}" cannot name a bookmark. Use one word that is not a number, "start", "begin" or "end".`),
};
