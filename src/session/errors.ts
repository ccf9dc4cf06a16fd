/** The session's user-facing errors. Where GDB or ROCgdb has words for one, they are used. */
import { hex } from '../common/hex.js';
import { UserError } from '../common/user-error.js';

const error = (message: string): UserError => new UserError(message);

/** The same request may succeed after the next stop. */
export class StillRunning extends UserError {}

export const errors = {
  noProgram: () => error('No executable file specified.\nUse the "file" command.'),
  notRunning: () => error('The program is not being run.'),
  noStack: () => error('No stack.'),
  noThread: () => error('No thread selected.'),
  programRunning: () =>
    new StillRunning(
      'Cannot execute this command while the target is running.\nUse the "interrupt" command to stop the target.',
    ),
  threadRunning: () => new StillRunning('Selected thread is running.'),
  threadExited: () => error('Cannot execute this command without a live selected thread.'),
  unknownThread: (id: string | number) => error(`Unknown thread ${id}.`),
  unknownInferior: (number: number) => error(`Inferior ID ${number} not known.`),
  needsGdbProgram: (why: string) => error(`${why}\nSuch a program can only be a session's one inferior.`),
  noProcessToDetach: () => error('There is no process that could go on by itself. Use "continue" or "kill".'),
  deviceOnly: (why: string) => error(`${why}\nDevice code can still be debugged, while the host threads run on.`),
  unknownLane: (lane: string | number) => error(`Lane ${lane} does not exist on this thread.`),
  needsWave: (what: string) => error(`${what} needs a wave in focus. "info threads" lists them.`),
  needsHostThread: (what: string) => error(`${what} works only on a host thread. Select one, as with "thread 1".`),
  noWorkItem: (item: string) => error(`No resident wave holds ${item}. It has ended, or has not started yet.`),
  outsideLaunch: (item: string, shape: string) => error(`There is no ${item}: the launch has ${shape}.`),
  noFrameAtLevel: (level: number) => error(`No frame at level ${level}.`),
  outermostFrame: () => error('"finish" not meaningful in the outermost frame.'),
  returnFromInlined: () => error('Can not force return from an inlined function.'),
  returnFromKernel: () => error('A kernel has no caller to return to. "jump" to its last line ends the wave.'),
  returnsNoValue: (name: string) => error(`${name} returns no value. Use "return" by itself.`),
  returnTypeUnknown: () =>
    error(
      'Return value type not available for selected stack frame.\nPlease use an explicit cast of the value to return.',
    ),
  ambiguousJump: (location: string, addresses: readonly number[]) =>
    error(
      `Unreasonable jump request: ${location} is at ${addresses.map((each) => hex(each)).join(', ')}. Choose one with "jump *ADDRESS".`,
    ),
  noFunctionBounds: () => error('Cannot find bounds of current function'),
  laneNeverRuns: (lane: number) => error(`Lane ${lane} holds no work-item, so it cannot be stepped.`),
  unsupportedSignal: (signal: string) => error(`Resuming with signal ${signal} is not supported by this agent.`),
  modeWhileRunning: () => error('Cannot change this setting while the inferior is running.'),
  allStopContinue: () => error("`-a' is meaningless in all-stop mode."),
  callAbandoned: (why: string) => error(`The called function ${why}. The wave is back as it was before the call.`),
  lockedAtBarrier: () =>
    error('The wave waits at a barrier for waves that are locked. To let them come, "set scheduler-locking off".'),
  kernelTakesNoArguments: () => error('A lone kernel takes its arguments from --arg, not from "run".'),

  gdbMissing: () => error('Host code cannot be debugged, because gdb is not installed. Install the gdb package.'),
  gdbDied: () =>
    error('gdb has ended unexpectedly, so host code cannot be debugged. Load the program again with "file".'),
  threadWillNotStop: () => error('A host thread does not stop, so it is left running. "kill" ends the program.'),
  statusLost: (pid: number) =>
    error(`Process ${pid} ended while gdb held it stopped, and its status is lost. It is taken to have been killed.`),
  gdbCannotLoad: (reason: string) => error(`Host code cannot be debugged: ${reason}`),
  noHostCode: () => error('A lone kernel has no host code, so this command does not apply.'),
  fromGdb: (message: string) => error(message),

  noBreakpoint: (number: string | number) => error(`No breakpoint number ${number}.`),
  noLocation: (number: number) => error(`Bad breakpoint location number '${number}'`),
  noBreakpointAt: (location: string) => error(`No breakpoint at ${location || 'this line'}.`),
  noDefaultLocation: () => error('No default breakpoint location now selected.'),
  noSourceFile: (file?: string) =>
    error(file ? `No source file named ${file}.` : 'No symbol table is loaded.  Use the "file" command.'),
  hostPython: (what: string) =>
    error(
      `${what} is host Python, and in no @triton.jit function. Only kernels can be stopped in: for the host, use Python's breakpoint().`,
    ),
  valuesNotKept: (expression: string) =>
    error(`"${expression}" cannot be followed, as this kernel keeps no values. An element of a tensor argument can.`),
  neverLaunched: (number: number, location: string) =>
    error(`No kernel that was launched had code for breakpoint ${number} (${location}).`),
  jumpInTriton: () =>
    error('A Triton kernel cannot jump to a line, as its registers would not fit there. To go back, use a recording.'),
  noLine: (line: number, file?: string) =>
    error(`No compiled code for line ${line} in ${file ? `file "${file}"` : 'the current file'}.`),
  noLabel: (label: string, owner: string) => error(`No label "${label}" defined in function "${owner}".`),
  noFunction: (name: string) => error(`Function "${name}" not defined.`),
  notInDeviceCode: (location: string) => error(`The wave cannot reach ${location}: no loaded device code is there.`),
  badLocation: (text: string) => error(`Malformed location "${text}". Give FUNCTION, FILE:LINE, LINE or *ADDRESS.`),
  badFormat: () => error('Bad format string. Write: dprintf LOCATION,"FORMAT",ARGUMENTS...'),
  conditionInvalid: (number: number, cause: Error) =>
    error(`Breakpoint ${number} cannot stop, because its condition is not valid there: ${cause.message}`),
  conditionFailed: (number: number, cause: Error) =>
    error(`Error in testing the condition for breakpoint ${number}:\n${cause.message}`),
  hostStoresUnseen: (number: number, why: string) =>
    error(`Watchpoint ${number} sees the device and copies, but not the host's own accesses: ${why}.`),
  readWatchNeedsMemory: () => error('Expression cannot be implemented with read/access watchpoint.'),
};

/** Nothing matches a location now, although a library or a code object that is loaded later may. */
export class UnresolvedLocation extends UserError {}
