/** Describes a register or LDS that is used before the wait for what writes it. */

import type { Wave } from '../../gpu/contract.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { isInToolchain, nearnessToUser, whereText } from '../../source/stacks/symbolize.js';
import { codeLines } from '../../source/symbols/source-text.js';
import type { Violation } from '../contract.js';
import type { Description } from '../findings/model.js';
import type { DescribeContext } from './context.js';

type MissingWait = Extract<Violation, { kind: 'missing-wait' }>;

const VERBS = { read: 'used', overwrite: 'overwritten', reload: 'loaded again' };
const HINTS = {
  read: [],
  overwrite: ['The load can arrive later, and undo this write.'],
  reload: ['The two loads can arrive in either order.'],
};
const ACTIONS = { read: 'read', write: 'written', atomic: 'updated' };
const BARRIER_HINT = 'A barrier waits for no memory. The wave that writes has to wait before it.';
const MAY_BE_MEANT = `${BARRIER_HINT} A compiler or a library may rely on the LDS to keep the order, though.`;
const MISCOUNTED = "The wait's count relies on later accesses, which the wave has jumped over since no lane was on.";
const TRITONS_COUNT = `${MISCOUNTED} That count is Triton's. TRITON_HIP_USE_ASYNC_COPY=0 does without such loads.`;
/** A barrier's fence comes within this many lines of it. */
const FENCE_LINES = 3;

const isTriton = (frame: SymbolizedFrame | undefined): boolean => frame?.position?.file.path.endsWith('.py') ?? false;

const isUsers = (frame: SymbolizedFrame): boolean => nearnessToUser(frame) === 3;

function codeBefore({ position }: SymbolizedFrame, count: number): string | undefined {
  return (
    position &&
    codeLines(position.file)
      ?.slice(Math.max(position.line - count, 0), position.line)
      .join('\n')
  );
}

/**
 * LLVM takes the LDS to keep all waves' accesses in order, and needs no wait for a fence that orders nothing else. It
 * knows nothing of a write in assembly, though.
 */
function isCompilersChoice([write]: readonly SymbolizedFrame[], [barrier]: readonly SymbolizedFrame[]): boolean {
  if (/\b_*asm_*\b/.test(codeBefore(write, 1) ?? '')) return false;
  return isTriton(barrier) || isInToolchain(barrier) || /fence\w*\s*\(/.test(codeBefore(barrier, FENCE_LINES) ?? '');
}

export function describeWait(
  describer: DescribeContext,
  wait: MissingWait,
  wave: Wave | undefined,
): Description | undefined {
  const { actor, issuer, counter } = wait;
  if ('register' in wait) {
    const loaded = { title: 'loaded', stack: describer.backtrace('loaded', issuer).stack };
    const verb = VERBS[wait.use];
    return {
      message: `${wait.register} is ${verb} before a wait on ${counter} has covered its load${whereText(loaded.stack)}`,
      backtraces: [describer.backtrace(verb, actor), loaded],
      hints: HINTS[wait.use],
    };
  }
  const used = describer.backtrace(ACTIONS[wait.access.operation], actor);
  const written = describer.backtrace(wait.isDirect ? 'loaded into the LDS' : 'written', issuer);
  const barrier = wait.barrier && describer.backtrace('the barrier was reached', wait.barrier);
  if (!wait.isDirect && barrier && isCompilersChoice(written.stack, barrier.stack)) return undefined;
  const { name } = describer.describeAddress(wait, wave, [used.stack, written.stack]);
  const isUsersBarrier = barrier?.stack
    .slice(0, 1)
    .some((frame) => isUsers(frame) && codeBefore(frame, 1) !== undefined);
  const noun = wait.isDirect ? 'load into it' : 'write';
  const cover = `before a wait on ${counter} has covered ${barrier ? "another wave's" : 'the'} ${noun}`;
  return {
    message: `${name} is ${ACTIONS[wait.access.operation]} ${cover}${whereText(written.stack)}`,
    backtraces: [used, written, ...(barrier ? [barrier] : [])],
    hints: wait.isMiscounted ? [MISCOUNTED] : barrier ? [BARRIER_HINT] : [],
    warningHint: wait.isDirect ? TRITONS_COUNT : MAY_BE_MEANT,
    isCertain: wait.isDirect ? !isTriton(written.stack[0]) : isUsersBarrier,
  };
}
