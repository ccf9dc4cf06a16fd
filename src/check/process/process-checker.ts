/**
 * Checks one process or lone kernel: it tells the instrument what the host does, and makes diagnostics of violations.
 */

import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { SectionFlag } from '../../binary/elf.js';
import { cached } from '../../common/collections.js';
import { type AddressRange, overlaps } from '../../common/ranges.js';
import type { DebugInfo } from '../../dwarf/debug-info.js';
import type { Allocation, InstrumentStop, Wave } from '../../gpu/contract.js';
import type { Client, HostCall, LoadedCode } from '../../runtime/contract.js';
import type { TritonLaunch } from '../../runtime/triton/model.js';
import { type HostStack, HostStacks } from '../../source/stacks/host-stacks.js';
import { HostDebugInfo } from '../../source/symbols/host-types.js';
import { programSymbols, readSymbols } from '../../source/symbols/index.js';
import type { CodeSymbols } from '../../source/symbols/model.js';
import { FailedCalls } from '../calls/failed-calls.js';
import type { Actor, DeviceDiagnostic, Hang, Kind, Status, Violation } from '../contract.js';
import { describeDeadlock } from '../describe/deadlock.js';
import { Describer, describeLeak } from '../describe/describer.js';
import { type Misuse, misuseByCopy, misuseByFree } from '../describe/host-calls.js';
import { idOf } from '../findings/merging.js';
import type { Description, Diagnostic } from '../findings/model.js';
import { Allocators } from '../host/allocators.js';
import { BlockRegistry, HIP_RELEASE, type KnownBlock } from '../host/blocks.js';
import { untilHostOnlyWaits } from '../host/waits.js';
import { OrderChecker, type OrderHooks } from '../order/order-checker.js';
import { DeviceChecker } from './device-checker.js';
import { prepareHeap } from './heap-functions.js';

/** A process that exits with kernels still to run is held back for up to this long, so that they are checked too. */
const EXIT_GRACE_MILLISECONDS = 10_000;
const ECHO_MILLISECONDS = 20;
/** The instrument reports a copy soon after it, if at all. */
const COPIES_REMEMBERED = 1 << 16;
/** Code keeps its symbols for a while after it is unloaded, as the earlier side of a race may lie in it. */
const UNLOADS_REMEMBERED = 64;

interface CheckEvents {
  /** `wave` is at the instruction, and the device is paused unless this is a deadlock. The status may still be open. */
  found: [diagnostic: Diagnostic, wave?: Wave, lane?: number];
  /** The diagnostic's status has changed. */
  revised: [diagnostic: Diagnostic];
}

/** What a debugger adds to the checks. The host thread waits for a promise that one of these returns. */
export interface DebuggerHooks extends OrderHooks {
  /** This is false if the process started before the checks were asked for, so that its HIP calls are not traced. */
  readonly hearsOfCalls: boolean;
  /** Tells whether the program is free to run. A stopped program is not taken for a deadlocked one. */
  isRunning(): boolean;
  /** `leak` gives the diagnostic that the new block will have if it is never freed. */
  allocated(leak: () => Diagnostic): void | Promise<void>;
}

interface MisuseCounts {
  count: number;
  refused: number;
}

function leakOf(blocks: readonly KnownBlock[]): Diagnostic {
  const description = describeLeak(blocks);
  const id = idOf('leak', description);
  const status = { severity: 'warning', count: blocks.length } as const;
  return { ...description, kind: 'leak', id, diagnosticId: `${id}.${blocks[0].serial}`, status };
}

function rangeOf({ address, size }: Allocation): AddressRange {
  return { start: address, end: address + size };
}

function variablesOf({ codeObject: { elf }, loadBias }: LoadedCode): AddressRange[] {
  return elf.symbols
    .filter(
      ({ kind, size, sectionIndex }) =>
        kind === 'object' && size > 0 && elf.sections[sectionIndex]?.flags & SectionFlag.write,
    )
    .map(({ value, size }) => ({ start: loadBias + value, end: loadBias + value + size }))
    .sort((a, b) => a.start - b.start);
}

export class ProcessChecker extends EventEmitter<CheckEvents> {
  /** These are in the order in which they were found, and are final once the device has closed. */
  readonly diagnostics: Diagnostic[] = [];
  readonly checker: DeviceChecker;
  private readonly symbols = programSymbols();
  private readonly hostFiles = new HostDebugInfo(() => []);
  /** The oldest comes first. */
  private readonly unloaded: CodeSymbols[] = [];
  private readonly blocks: BlockRegistry;
  private readonly stacks: HostStacks;
  private readonly describer: Describer;
  private readonly copies = new Map<number, HostStack>();
  private readonly waits = new Map<number, HostStack>();
  /** Each of these takes a new status for the device's diagnostic with that id. */
  private readonly revisers = new Map<number, (status: Status) => void>();
  /** Diagnostics that go back to one shuffle have the id of its first, so that the debugger stops at the shuffle. */
  private readonly shuffles = new Map<string, string>();
  private readonly countsById = new Map<string, number>();
  /** Bad calls are counted by stack, and are open by thread until they return. One that HIP refuses is a warning. */
  private readonly misuses = new Map<HostStack, MisuseCounts>();
  private readonly openMisuses = new Map<number, MisuseCounts>();
  private readonly failedCalls?: FailedCalls;
  readonly ordering: OrderChecker;
  private readonly allocators: Allocators;
  private hang?: Hang;
  private isExiting = false;
  private isGone = false;

  /** The device must have `checkedSettings`. */
  constructor(
    private readonly client: Client,
    private readonly kinds: readonly Kind[],
    private readonly hooks?: DebuggerHooks,
  ) {
    super();
    this.blocks = new BlockRegistry(hooks?.hearsOfCalls ?? true);
    const { blocks, symbols } = this;
    const stacks = new HostStacks(client.pid);
    this.stacks = stacks;
    this.describer = new Describer(symbols, blocks, (copy) => this.copies.get(copy));
    this.checker = new DeviceChecker(client.device, symbols, client.grainAt)
      .on('found', (found, wave) => this.found(found, wave))
      .on('revised', (id, status) => this.revisers.get(id)?.(status))
      .on('stuck', (hang) => void this.stuck(hang).catch((error) => client.device.emit('error', error)));
    if (client.pid !== undefined && kinds.includes('api-error')) {
      this.failedCalls = new FailedCalls(client, client.pid, stacks, {
        diagnostics: this.diagnostics,
        report: (description, status) => this.emit('found', this.add('api-error', description, status)),
      });
    }
    this.ordering = new OrderChecker({
      client,
      stacks,
      checker: this.checker,
      describer: this.describer,
      findsRaces: kinds.includes('data-race'),
      debugger: hooks,
      isStuck: () => this.hang !== undefined,
      caughtUp: () => this.caughtUp(),
      report: (description, status) => {
        const found = this.add('data-race', description, status, 'h');
        this.emit('found', found);
        return () => this.emit('revised', found);
      },
    });
    const { order } = this.ordering;
    this.allocators = new Allocators(blocks, client.pid, {
      changed: (change) => this.checker.pooled({ kind: 'pool', change, after: order.now().id }),
      lastOperation: (threadId) => order.lastOf(threadId),
      ordered: (kind, address, operation) => {
        if (operation) this.checker.pooled({ kind, address, operation });
        return kind === 'freedBy' ? hooks?.inCall() : undefined;
      },
      allocated: (block, isFresh) => this.allocated(block, isFresh),
      freed: (address) => this.checker.freed(address),
      misused: (misuse, stack) => this.tally(misuse, stack) && hooks?.inCall(),
    });
    client.observe({
      order: this.ordering,
      returned: (result) => {
        this.failedCalls?.returned(result);
        return hooks?.inCall();
      },
      codeLoaded: (code) => this.codeLoaded(code),
      codeUnloaded: (code) => this.codeUnloaded(code),
      allocated: (block) => {
        this.allocators.forget(block);
        const handled = this.allocated(blocks.allocated(block, stacks.stackOf(block.callers)), true);
        if (block.isShared) this.checker.shared(block.address);
        return handled;
      },
      shared: (address) => this.checker.shared(address),
      handleReleased: (id) => this.checker.handleReleased(id),
      willFree: (address, callers) => {
        this.allocators.forget(blocks.at(address));
        if (blocks.freed(address, stacks.stackOf(callers))) this.checker.freed(address);
      },
      called: (call) => this.called(call),
      willCopy: ({ written, read }, callers) => {
        this.noteCopy(written, read, stacks.stackOf(callers));
        return hooks?.inCall();
      },
      willLaunch: (launch, storages) => {
        this.describer.launch = launch;
        this.checker.followReplicas(true);
        this.checker.willCopy(storages.map(rangeOf), []);
        for (const storage of storages) this.checker.undefineJunk(storage);
      },
      launchEnded: (launch, storages) => this.launchEnded(launch, storages),
      gone: () => this.finish(),
    });
  }

  /** The caller resumes the device. */
  stopped(stop: InstrumentStop): void {
    this.checker.stopped(stop);
  }

  /** Resolves once the instrument has reported on all that the host has done, or once the device is paused. */
  async caughtUp(): Promise<void> {
    const { device } = this.client;
    const echo = this.checker.echo();
    device.ringDoorbell();
    while (!this.isGone && !device.paused && !(await Promise.race([echo, sleep(ECHO_MILLISECONDS)])));
  }

  /** Adds the leaks. A process that crashed or was ended had no chance to free anything. */
  finish(): void {
    if (this.isGone) return;
    this.isGone = true;
    this.failedCalls?.finish();
    this.ordering.finish();
    if (!this.client.closed) this.client.device.whilePaused(() => {});
    if (!this.isExiting || !this.kinds.includes('leak')) return;
    const byId = new Map<string, KnownBlock[]>();
    const ids = new Map<HostStack, string>();
    for (const block of this.blocks.leaked()) {
      const id = cached(ids, block.allocated.stack, () => leakOf([block]).id);
      cached(byId, id, () => []).push(block);
    }
    this.diagnostics.push(...Array.from(byId.values(), leakOf));
  }

  private codeLoaded(code: LoadedCode): void {
    const hostHalf = (): Iterable<DebugInfo> => this.hostFiles.of([code.codeObject.source.path]);
    const symbols = readSymbols(code.codeObject, undefined, hostHalf).loadedAt(code.loadBias);
    const replaced = this.symbols.codeObjects.filter(({ textRange }) => overlaps(textRange, code.range));
    for (const each of replaced) this.symbols.remove(each);
    this.symbols.add(symbols);
    this.checker.codeLoaded({
      mayBeUnoptimized: code.codeObject.kernels.some(({ privateBytes }) => privateBytes > 0) && symbols.hasDebugInfo,
      range: code.range,
      variables: variablesOf(code),
      heap: prepareHeap(this.client.device, code),
    });
  }

  private codeUnloaded({ range }: LoadedCode): void {
    const { symbols, unloaded } = this;
    unloaded.push(...symbols.codeObjects.filter(({ textRange }) => overlaps(textRange, range)));
    for (const old of unloaded.splice(0, unloaded.length - UNLOADS_REMEMBERED)) symbols.remove(old);
    this.checker.freed(range.start);
  }

  /** The launch's findings are described before the next one begins. */
  private async launchEnded(launch: TritonLaunch, storages: readonly Allocation[]): Promise<void> {
    const stack = this.stacks.ofPython(launch.stack);
    for (const storage of storages) this.noteCopy([{ start: 0, end: storage.size }], [rangeOf(storage)], stack);
    this.checker.followReplicas(false);
    await this.caughtUp();
    this.describer.launch = undefined;
  }

  private noteCopy(written: readonly AddressRange[], read: readonly AddressRange[], stack: HostStack): void {
    const number = this.checker.willCopy(written, read);
    this.copies.set(number, stack).delete(number - COPIES_REMEMBERED);
  }

  private allocated(block: KnownBlock, isFresh: boolean): void | Promise<void> {
    const { address, size, room, planned, onHost, ownedBy, isUserBlock, handle, argument, serial } = block;
    if (isFresh) this.checker.allocated({ address, size, room, planned, onHost, ownedBy, isUserBlock, handle });
    if (argument) this.checker.willCopy([{ start: address, end: address + size }], []);
    if (serial === undefined) return undefined;
    return this.hooks?.allocated(() => leakOf([block]));
  }

  private called(call: HostCall): void | Promise<void> {
    if (call.function === 'exit') return this.exiting();
    const stack = call.python?.length ? this.stacks.ofPython(call.python) : this.stacks.stackOf(call.callers);
    if (call.function === 'wait') return void this.waits.set(call.threadId, stack);
    if (call.function === 'done' || call.function === 'refused') return this.returned(call);
    const handled = this.allocators.called(call, stack);
    if (handled) return handled.done;
    const [name, operation] = call.function.split(':').reverse();
    const made = { function: name, stack };
    const block = operation || HIP_RELEASE.test(name) ? this.blockAt(call.address) : undefined;
    if (operation === 'read' || operation === 'write') {
      if (block && operation === 'read') block.copied = made;
      const access = { space: 'global', address: BigInt(call.address), bytes: call.size, operation } as const;
      this.allocators.willCopy(call.threadId, made, access);
      // A range may run on from one mapping into the next.
      const isMapped = block?.handle && this.client.device.memory.holds(call.address, call.size);
      const bounds = (block?.isLive && this.allocators.pieceUnder(call.address, call.size)) || (!isMapped && block);
      const misuse = bounds ? misuseByCopy(made, access, bounds) : undefined;
      if (misuse && !this.openMisuses.has(call.threadId))
        this.openMisuses.set(call.threadId, this.tally(misuse, stack));
      return misuse && this.hooks?.inCall();
    }
    const misuse = block?.address === call.address ? misuseByFree(made, block) : undefined;
    if (misuse) this.tally(misuse, stack).refused++;
    const given = this.blocks.called(call, stack);
    return given ? this.allocated(given.block, given.isFresh) : misuse && this.hooks?.inCall();
  }

  private returned({ function: outcome, threadId }: HostCall): void | Promise<void> {
    const tally = this.openMisuses.get(threadId);
    this.openMisuses.delete(threadId);
    this.allocators.copies.returned(threadId, outcome === 'done');
    if (tally && outcome === 'refused') tally.refused++;
    return this.hooks?.inCall();
  }

  /** A freed block counts for as long as nothing else has taken its place. */
  private blockAt(address: number): KnownBlock | undefined {
    const block = this.blocks.userBlockAt(address);
    return block?.isLive || !this.client.device.memory.allocationAt(address) ? block : undefined;
  }

  private tally({ kind, ...description }: Misuse, stack: HostStack): MisuseCounts {
    const tally = cached(this.misuses, stack, () => ({ count: 0, refused: 0 }));
    const status = (): Status => ({
      severity: tally.refused < tally.count ? 'error' : 'warning',
      count: tally.count,
    });
    if (++tally.count === 1 && this.kinds.includes(kind)) this.emit('found', this.add(kind, description, status));
    return tally;
  }

  private async exiting(): Promise<void> {
    const { device } = this.client;
    const isAtWork = (): boolean =>
      device.queues().some(({ readIndex, writeIndex }) => readIndex < writeIndex) ||
      device.whilePaused(() => device.dispatches().length > 0);
    this.isExiting = true;
    const end = performance.now() + EXIT_GRACE_MILLISECONDS;
    while (!this.isGone && !this.hang && performance.now() < end && isAtWork()) await sleep(10);
    await this.hooks?.inCall();
  }

  private add(kind: Kind, description: Description, status: () => Status, mark = ''): Diagnostic {
    const id = idOf(kind, description);
    const number = (this.countsById.get(id) ?? 0) + 1;
    this.countsById.set(id, number);
    const found = {
      ...description,
      kind,
      id,
      diagnosticId: `${id}.${mark}${number}`,
      get status(): Status {
        return status();
      },
    };
    this.diagnostics.push(found);
    return found;
  }

  private found({ id, violation, status }: DeviceDiagnostic, wave: Wave | undefined): void {
    const described = this.describer.describe(violation, wave);
    if (!described) return;
    const description = this.ordering.withLaunches(violation, described);
    let latest = status;
    const found = this.add(description.kind ?? violation.kind, description, () =>
      this.statusOf(violation, description, latest),
    );
    if (violation.kind === 'inactive-lane') {
      const shuffle = `${found.id} ${violation.actor.stack} ${violation.hitsLeader}`;
      Object.assign(found, { diagnosticId: cached(this.shuffles, shuffle, () => found.diagnosticId) });
    }
    this.revisers.set(id, (revised) => {
      latest = revised;
      this.emit('revised', found);
    });
    const actor = description.culprit ?? ('actor' in violation ? violation.actor : undefined);
    this.emit('found', found, wave && description.culprit ? this.waveOf(description.culprit, wave) : wave, actor?.lane);
  }

  /** Returns another wave of the stopped one's group, unless that has ended. */
  private waveOf({ indexInGroup }: Actor, stopped: Wave): Wave {
    const isMeant = (wave: Wave): boolean =>
      wave.dispatch.id === stopped.dispatch.id &&
      `${wave.groupId}` === `${stopped.groupId}` &&
      wave.indexInGroup === indexInGroup;
    return this.client.device.waves().find(isMeant) ?? stopped;
  }

  /** The source, or a flag between the host and a kernel, may know better than the instrument. */
  private statusOf(violation: Violation, { isCertain, doubt }: Description, status: Status): Status {
    const launches = violation.kind === 'data-race' ? violation.launches : undefined;
    if (launches && this.ordering.handOvers.mayOrderLaunches(...launches)) return { ...status, severity: 'none' };
    if (doubt && status.severity === 'error') return { ...status, severity: 'warning', doubt };
    return isCertain ? { ...status, severity: 'error' } : status;
  }

  private async stuck(hang: Hang | undefined): Promise<void> {
    const { device } = this.client;
    this.hang = hang;
    let found: Diagnostic | undefined;
    while (hang) {
      const isOver = (): boolean => this.hang !== hang || this.isGone;
      const waiting = await untilHostOnlyWaits(this.client.pid, isOver, () => this.hooks?.isRunning() ?? true);
      if (!waiting) return;
      const hostWaits = waiting.map((thread) => this.waits.get(thread)?.frames() ?? []);
      const described = device.whilePaused(() => describeDeadlock(this.describer, device.waves(), hang, hostWaits));
      if (!described) return;
      found ??= this.add('deadlock', described.description, () => ({ severity: 'error', count: 1 }));
      this.emit('found', found, described.wave, described.lane);
    }
  }
}
