/** Has the program's proxy (native/proxy.c) make accesses to registered memory. One worker may use it at a time. */

import { readFileSync } from 'node:fs';
import { type ArenaOffset, plus } from '../common/addresses.js';
import { cached } from '../common/collections.js';
import { futexWait, futexWakeAll } from '../common/libc.js';
import type { AtomicUpdate, Transfer } from '../isa/ir/effects.js';
import { type ApplyUpdate, buildUpdate } from '../jit/atomic-update.js';
import type { Arena } from './arena.js';
import { PROXY_ACCESS_BYTES, ProxyAccess, ProxyField, ProxyOperation } from './host-interface.js';

/** An answer mostly comes sooner than a sleep would end. */
const SPINS = 4000;
const LONGEST_PAUSE = 63;
const NAP_MILLISECONDS = 50;

/** The updates that the CPU has, which no other thread can hold up. The rest are loops of compare-and-swap. */
const OWN_UPDATE = /^(add|sub|and|or|xor|swap)_[biu]/;

/** One lane's part of an access. */
export interface HostAccess {
  /** This is the program's own address, and never an alias. */
  readonly address: number;
  readonly bytes: number;
  /** The arena offset of 16 aligned bytes. They hold what is stored or an atomic's two operands, and get what was read. */
  readonly data: ArenaOffset;
}

/** The proxy has ended, as it does when the program exits. */
export class ProxyEnded extends Error {}

function isRunning(pid: number): boolean {
  try {
    return !/\) [ZX] [^)]*$/.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
  } catch {
    return false;
  }
}

function entryOf(index: number): ArenaOffset {
  return plus(ProxyField.accesses, index * PROXY_ACCESS_BYTES);
}

function copyData(words: Int32Array, to: number, from: number): void {
  for (let word = 0; word < 4; word++) words[(to >> 2) + word] = words[(from >> 2) + word];
}

export class HostProxy {
  private readonly updates = new Map<string, ApplyUpdate>();
  /** Spinning is in vain when the proxy needs this core, so each failure doubles the number of waits without it. */
  private pause = 0;
  private skipped = 0;

  constructor(private readonly arena: Arena) {}

  get exists(): boolean {
    return this.arena.words[ProxyField.pid >> 2] !== 0;
  }

  /** Returns the first access that would fault, if there is one. */
  access<T extends HostAccess>(accesses: readonly T[], transfer: Transfer): T | undefined {
    if (transfer.kind !== 'atomic') {
      return this.exchange(transfer.kind === 'load' ? ProxyOperation.load : ProxyOperation.store, accesses);
    }
    const name = OWN_UPDATE.exec(transfer.update.name)?.[1] as keyof typeof ProxyOperation | undefined;
    return name ? this.exchange(ProxyOperation[name], accesses) : this.updateBySwapping(accesses, transfer.update);
  }

  /** Each lane expects what the last lane at its address will leave, so one round does unless the host comes between. */
  private updateBySwapping<T extends HostAccess>(accesses: readonly T[], update: AtomicUpdate): T | undefined {
    const { longs } = this.arena;
    const apply = this.routineFor(update);
    let pending = accesses.map((access) => {
      const at = access.data / 8;
      return { access, at, operands: [longs[at], longs[at + 1]] as const, expected: 0n };
    });
    const seen = (at: number): bigint => (update.words === 2 ? longs[at] : BigInt.asUintN(32, longs[at]));
    let refused = this.exchange(ProxyOperation.load, accesses);
    while (!refused && pending.length > 0) {
      const latest = new Map(pending.map(({ access, at }) => [access.address, seen(at)]));
      for (const lane of pending) {
        lane.expected = latest.get(lane.access.address) as bigint;
        longs[lane.at] = apply(lane.expected, ...lane.operands);
        longs[lane.at + 1] = lane.expected;
        latest.set(lane.access.address, longs[lane.at]);
      }
      const swaps = pending.map(({ access }) => access);
      refused = this.exchange(ProxyOperation.compareSwap, swaps);
      // A lane that would have left what it found is done too, as with a compare-and-swap of the kernel's that fails.
      pending = pending.filter(
        ({ at, expected, operands }) => seen(at) !== expected && apply(seen(at), ...operands) !== seen(at),
      );
    }
    return refused;
  }

  private routineFor(update: AtomicUpdate): ApplyUpdate {
    return cached(this.updates, update.name, () => buildUpdate(update).link(this.arena.memory).call as ApplyUpdate);
  }

  private exchange<T extends HostAccess>(operation: number, accesses: readonly T[]): T | undefined {
    const { arena } = this;
    const { words } = arena;
    for (let index = 0; index < accesses.length; index++) {
      const { address, bytes, data } = accesses[index];
      const entry = entryOf(index);
      arena.writeLong(plus(entry, ProxyAccess.address), address);
      words[(entry + ProxyAccess.bytes) >> 2] = bytes;
      copyData(words, entry + ProxyAccess.data, data);
    }
    words[ProxyField.operation >> 2] = operation;
    words[ProxyField.count >> 2] = accesses.length;
    this.ask();
    for (let index = 0; index < accesses.length; index++) {
      copyData(words, accesses[index].data, entryOf(index) + ProxyAccess.data);
    }
    const reached = words[ProxyField.reached >> 2];
    return reached < accesses.length ? accesses[reached] : undefined;
  }

  private ask(): void {
    const { words, base } = this.arena;
    const isAsked = (): boolean => Atomics.load(words, ProxyField.isAsked >> 2) !== 0;
    Atomics.store(words, ProxyField.isAsked >> 2, 1);
    if (Atomics.load(words, ProxyField.proxySleeps >> 2) !== 0) futexWakeAll(base + ProxyField.isAsked);
    if (this.skipped++ >= this.pause) {
      let spins = 0;
      while (spins < SPINS && isAsked()) spins++;
      this.skipped = 0;
      this.pause = spins < SPINS ? 0 : Math.min(2 * this.pause + 1, LONGEST_PAUSE);
    }
    if (!isAsked()) return;
    Atomics.store(words, ProxyField.workerSleeps >> 2, 1);
    for (let naps = 0; isAsked(); naps++) {
      if (naps > 0 && !isRunning(words[ProxyField.pid >> 2])) {
        Atomics.store(words, ProxyField.pid >> 2, 0);
        throw new ProxyEnded();
      }
      futexWait(base + ProxyField.isAsked, 1, NAP_MILLISECONDS);
    }
    Atomics.store(words, ProxyField.workerSleeps >> 2, 0);
  }
}
