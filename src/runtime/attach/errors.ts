import { UserError } from '../../common/user-error.js';

const refusal = (pid: number, why: string): UserError => new UserError(`Cannot attach to process ${pid}: ${why}.`);

export const errors = {
  noProcess: (pid: number) => refusal(pid, 'there is no such process'),
  otherUser: (pid: number) => refusal(pid, 'it belongs to another user'),
  notOurs: (pid: number) => refusal(pid, 'it has no virtual GPU. Start the program with "wavebreak run"'),
  notUnderRun: (pid: number) =>
    refusal(pid, 'the wavebreak that is its GPU has ended, or is a debugger. Start the program with "wavebreak run"'),
  notPrivate: (pid: number, folder: string) =>
    refusal(pid, `${folder}, which holds its socket, is open to other users`),
  noAnswer: (pid: number) => refusal(pid, 'its wavebreak does not answer. If that is suspended, resume it with "bg"'),
  otherRelease: (pid: number) => refusal(pid, 'another release of wavebreak runs it. Attach with that one'),
  observed: (pid: number) => refusal(pid, 'it is being checked or profiled. Start the program with "wavebreak run"'),
  taken: (pid: number) => refusal(pid, 'a debugger is attached to it already'),
  ending: (pid: number) => refusal(pid, 'it has had a fault or has timed out, and is about to end'),
  noneUsesGpu: (pid: number) => refusal(pid, 'that is wavebreak itself, and none of its processes uses the GPU yet'),
  severalUseGpu: (pid: number, pids: readonly number[]) =>
    refusal(pid, `that is wavebreak itself. Name one of its processes that use the GPU: ${pids.join(', ')}`),
  debuggerDied: (pid: number) =>
    `the debugger of process ${pid} died while a wave was running, so the process is ended`,
};
