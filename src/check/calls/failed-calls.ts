/**
 * Finds the calls of HIP's that fail without the program's knowing. A failure is *dropped* if the code after the call
 * does not read its result. It is still handled if `hipGetLastError` or its like later gives that error to the thread.
 */

import { cached } from '../../common/collections.js';
import type { CallResult } from '../../runtime/call-results.js';
import type { Client } from '../../runtime/contract.js';
import { type HostStack, type HostStacks, isRuntimeFile } from '../../source/stacks/host-stacks.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { codeLines } from '../../source/symbols/source-text.js';
import type { Status } from '../contract.js';
import type { Description, Diagnostic } from '../findings/model.js';
import { HostProcess } from './host-process.js';
import { functionName, Reasons } from './reasons.js';
import { dropsResult } from './result-use.js';

const LAUNCH_HINT = 'The kernel does not run, and the program never reads the error. Test hipGetLastError() after it.';
const CALL_HINT = 'The program neither tests the result, nor reads it with hipGetLastError().';
const OVERWRITTEN = 'A later hipGetLastError() gave hipSuccess: before HIP 7, each call replaces the last error.';
const ABORTS = 'HIP does not refuse this launch, and the queue then fails.';
const MERGED = 'The optimiser has merged this call with another, so the line may be wrong. -O0 gives the exact line.';
const HARMLESS = 'The program never reads the error, though it may do no harm.';

/** A program's results are the same without these calls, or it can tell from their outputs that they failed. */
const OPTIONAL =
  /Advise|Prefetch|Set(Cache|SharedMem)Config|SetDeviceFlags|FuncSetAttribute|Profiler|PeerAccess|Destroy|Unload|Unregister|PointerGetAttribute|GetDeviceCount/;
/** These tell of a missing function in their outputs, and are how a program probes for one, as Triton's driver does. */
const LOOKUP = /GetProcAddress|GetDriverEntryPoint/;
/** A test of an allocation's pointer comes within this many lines. */
const LINES_TO_TEST = 4;

/** These are the dropped failures of one call, as reached by one stack. */
interface Tally {
  /** The program has not read these, and `open` of them it may still. */
  count: number;
  open: number;
  /** The program has fetched the error of this many, only to drop it again. */
  fetched: number;
  readonly hints: string[];
}

/** HIP holds the error of these failures, which came with no other call between them or from one place. */
interface Unread {
  readonly status: number;
  readonly tallies: Map<Tally, number>;
}

interface Outlet {
  readonly diagnostics: readonly Diagnostic[];
  report(description: Description, status: () => Status): void;
}

/** `hipMalloc(&p, n); if (!p) ...` learns of the failure without its result. */
function testsPointer({ position }: SymbolizedFrame): boolean {
  const text = position && codeLines(position.file)?.slice(position.line - 1, position.line + LINES_TO_TEST);
  const [, pointer, after] = /lloc\w*\s*\([^,&]*&\s*([\w.>[\]-]+)[^;]*;(.*)/s.exec(text?.join(' ') ?? '') ?? [];
  if (!pointer) return false;
  const name = pointer.replace(/\W/g, '\\$&');
  const test = `(!\\s*|[!=]=\\s*|\\b(if|while|assert)\\s*\\(\\s*)${name}\\s*[)&|;?]|\\b${name}\\s*([!=]=|\\?)`;
  return new RegExp(test).test(after);
}

/** Leaves out the function that the compiler writes for each kernel, which makes the launch. */
function framesOf(stack: HostStack): readonly SymbolizedFrame[] {
  return stack.frames().filter((frame) => !frame.function?.includes('__device_stub__'));
}

/** The optimiser gives no position to a call that stands for several, which then seems to be on the line before. */
function isMerged(frame: SymbolizedFrame | undefined): boolean {
  return frame?.position !== undefined && frame.column === undefined && !frame.module.endsWith('.py');
}

function isSamePlace(a: SymbolizedFrame | undefined, b: SymbolizedFrame): boolean {
  return a?.module === b.module && a.offset === b.offset && a.position?.line === b.position?.line;
}

export class FailedCalls {
  private readonly process: HostProcess;
  private readonly reasons: Reasons;
  private readonly wholeStacks = new Map<string, HostStack>();
  private readonly drops = new Map<HostStack, boolean>();
  private readonly tallies = new Map<HostStack, Map<number, Tally>>();
  /** The keys are threads. */
  private readonly unread = new Map<number, Unread>();
  /** Objects that outlive a reset still release what it took, which does no harm. */
  private wasReset = false;
  /** These count the launches on destroyed streams that HIP has let pass, and give each thread's last. */
  private readonly unrefused = new Map<HostStack, number>();
  private readonly onDestroyed = new Map<number, HostStack>();
  private hasQueueFailed = false;
  /** These test launches for their shared memory, once HIP has loaded the kernel. */
  private readonly awaitingCode = new Set<() => void>();

  constructor(
    client: Client,
    pid: number,
    private readonly stacks: HostStacks,
    private readonly outlet: Outlet,
  ) {
    this.process = new HostProcess(pid);
    this.reasons = new Reasons(client, this.process);
    client.device.on('stop', ({ kind }) => {
      this.hasQueueFailed ||= kind === 'queue_error';
    });
    client.observe({
      codeLoaded: () => {
        for (const test of this.awaitingCode) test();
      },
      called: (call) => {
        this.wasReset ||= call.function === 'hipDeviceReset';
      },
    });
  }

  returned(result: CallResult): void {
    const name = functionName(result);
    if (LOOKUP.test(name)) return;
    if (name.includes('LastError')) this.fetched(result);
    else if (result.status !== 0) this.failed(name, result);
    else if (name === 'destroyedStream') this.launchesOnDestroyed(result);
    else if (name.includes('Launch')) this.willLaunch(result);
    else this.reasons.noteModuleKernel(result);
  }

  /** The process can read no error any more. */
  finish(): void {
    for (const thread of this.unread.keys()) this.close(thread);
  }

  private stackOf({ python, callers, symbol, configuredAt }: CallResult): HostStack {
    if (python?.stack.length) return this.stacks.ofPython(python.stack);
    return cached(this.wholeStacks, `${symbol} ${configuredAt} ${callers}`, () => {
      const returns = this.process.programReturns(callers);
      const lost = configuredAt ? undefined : this.process.lostReturn(returns[0], symbol);
      const stack = this.stacks.stackOf(lost ? callers.toSpliced(-returns.length, 0, lost) : callers);
      const [own] = configuredAt ? framesOf(stack) : [];
      if (!configuredAt || !isMerged(own)) return stack;
      // Launches that end alike share their last call, but each has its own first.
      return this.stacks.stackOf([configuredAt, ...returns.slice(stack.frames()[0].offset === own.offset ? 1 : 2)]);
    });
  }

  private isDropped(result: CallResult): boolean {
    const { python, callers, configuredAt } = result;
    if (python || configuredAt) return python?.dropsResult ?? true;
    const { process } = this;
    return cached(this.drops, this.stackOf(result), () => dropsResult(process, process.programReturns(callers)));
  }

  /** HIP 5 refuses such a launch, which is then a failed call like any other. */
  private willLaunch(result: CallResult): void {
    const oversize = this.reasons.oversizeOf(result);
    const stack = this.stackOf(result);
    const test = (): void => {
      const message = oversize();
      if (message === undefined) return;
      this.awaitingCode.delete(test);
      if (!message) return;
      this.outlet.report(
        { message, backtraces: [{ title: 'launched', stack: framesOf(stack) }], hints: [ABORTS] },
        () => ({ severity: this.hasQueueFailed ? 'error' : 'open', count: 1 }),
      );
    };
    this.awaitingCode.add(test);
    test();
  }

  /** If HIP refuses the launch, that is a failed call like any other. */
  private launchesOnDestroyed(result: CallResult): void {
    const stack = this.stackOf(result);
    const known = this.unrefused.has(stack);
    this.unrefused.set(stack, (this.unrefused.get(stack) ?? 0) + 1);
    this.onDestroyed.set(result.threadId, stack);
    if (known) return;
    const backtraces = [{ title: 'launched', stack: framesOf(stack) }] as const;
    this.outlet.report(
      { message: 'a kernel is launched on a stream that was destroyed', backtraces, hints: [] },
      () => {
        const count = this.unrefused.get(stack) ?? 0;
        return { severity: count > 0 ? 'error' : 'none', count };
      },
    );
  }

  private failed(name: string, result: CallResult): void {
    const { threadId, status, followsSuccess } = result;
    const stack = this.stackOf(result);
    const refused = name.includes('Launch') ? this.onDestroyed.get(threadId) : undefined;
    if (refused) this.unrefused.set(refused, (this.unrefused.get(refused) ?? 1) - 1);
    this.onDestroyed.delete(threadId);
    // HIP calls some of its own functions.
    if (isRuntimeFile(stack.files[0] ?? '')) return;
    const tally = this.isDropped(result) ? this.tallyFor(name, result, stack) : undefined;
    const earlier = this.unread.get(threadId);
    if (earlier?.status !== status || (followsSuccess && !(tally && earlier.tallies.has(tally)))) this.close(threadId);
    if (!tally) return;
    const { tallies } = cached(this.unread, threadId, () => ({ status, tallies: new Map() }));
    tallies.set(tally, (tallies.get(tally) ?? 0) + 1);
  }

  /** Counts the failure, unless there is nothing to say of it. */
  private tallyFor(name: string, result: CallResult, stack: HostStack): Tally | undefined {
    const byStatus = cached(this.tallies, stack, () => new Map<number, Tally>());
    const known = byStatus.get(result.status);
    if (known?.count) {
      known.count++;
      known.open++;
      return known;
    }
    const frames = framesOf(stack);
    const isRelease = /Free|Destroy|Unload|Unregister/.test(name);
    const isReported = this.outlet.diagnostics.some(
      ({ kind, backtraces }) =>
        (kind === 'out-of-bounds' || kind === 'use-after-free') &&
        frames.slice(0, 2).some((frame) => isSamePlace(backtraces[0].stack[0], frame)),
    );
    if (isReported || (isRelease && this.wasReset) || (frames[0] && testsPointer(frames[0]))) return undefined;
    const { message, isLaunch } = this.reasons.describe(result);
    const tally = {
      count: 1,
      open: 1,
      fetched: 0,
      hints: [isLaunch ? LAUNCH_HINT : CALL_HINT, ...(isMerged(frames[0]) ? [MERGED] : [])],
    };
    byStatus.set(result.status, tally);
    const isHarmless = OPTIONAL.test(name) || result.statusName === 'hipErrorNotSupported';
    const title = result.configuredAt ? 'launched' : 'called';
    this.outlet.report(
      {
        message,
        backtraces: [{ title, stack: frames }],
        hints: tally.hints,
        warningHint: isHarmless ? HARMLESS : undefined,
      },
      () => statusOf(tally, isLaunch, isHarmless),
    );
    return tally;
  }

  private fetched(result: CallResult): void {
    const unread = this.unread.get(result.threadId);
    if (!unread) return;
    for (const [tally, count] of unread.tallies) {
      if (result.status === 0 && !tally.hints.includes(OVERWRITTEN)) tally.hints.push(OVERWRITTEN);
      if (result.status !== unread.status) continue;
      if (this.isDropped(result)) tally.fetched += count;
      else tally.count -= count;
    }
    this.close(result.threadId);
  }

  private close(thread: number): void {
    for (const [tally, count] of this.unread.get(thread)?.tallies ?? []) tally.open -= count;
    this.unread.delete(thread);
  }
}

/** `(void)hipGetLastError()` clears an error that was expected. A kernel that does not run is still worth a warning. */
function statusOf({ count, open, fetched }: Tally, isLaunch: boolean, isHarmless: boolean): Status {
  const lost = count - open - fetched;
  if (lost > 0) return { severity: isHarmless ? 'warning' : 'error', count: lost };
  if (isLaunch && fetched > 0) return { severity: 'warning', count: fetched };
  return { severity: open > 0 ? 'open' : 'none', count: open };
}
