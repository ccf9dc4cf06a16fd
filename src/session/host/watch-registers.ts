/** The CPU's watch registers, lent to watchpoints on device memory so that they see the host's own accesses too. */

import { hex } from '../../common/hex.js';
import { quote } from '../../common/quote.js';
import type { AddressRange } from '../../common/ranges.js';
import type { BreakpointList } from '../breakpoints/list.js';
import type { Watchpoint } from '../breakpoints/model.js';
import type { Inferior } from '../inferior.js';
import { watchNumberOf } from './records.js';
import type { HostSlot } from './slot.js';

const WATCH_REGISTERS = 4;

interface Mirror {
  readonly gdbNumbers: readonly number[];
  readonly registers: number;
  readonly place: string;
  /** For a mirror of stores alone, the value that gdb compares with. Undefined if it reports every access. */
  readonly value?: string;
}

export class WatchRegisters {
  private readonly mirrors = new Map<Watchpoint, Mirror>();

  constructor(
    private readonly hosts: HostSlot,
    private readonly list: BreakpointList,
    private readonly inferior: Inferior,
  ) {}

  ownerOf(gdbNumber: number): Watchpoint | undefined {
    return [...this.mirrors].find(([, mirror]) => mirror.gdbNumbers.includes(gdbNumber))?.[0];
  }

  /** Returns why the host cannot be watched, if it cannot. */
  async set(watchpoint: Watchpoint, ranges: readonly AddressRange[], value: string): Promise<string | undefined> {
    const { inferior } = this;
    const host = this.hosts.current;
    const place = JSON.stringify(ranges);
    const known = this.mirrors.get(watchpoint);
    // gdb misses a store of the value that it last saw. It cannot be told of each store of the device, so once there has
    // been one, it reports every access until the program next resumes.
    const isStale = known !== undefined && known.value !== value && inferior.isRunning;
    const compared = watchpoint.access === 'write' && !isStale ? value : undefined;
    if (known?.place === place && known.value === compared) return undefined;
    await this.remove(watchpoint);
    if (ranges.length === 0 || inferior.program?.kind === 'kernel') return undefined;
    if (!host) return 'that needs gdb';
    const registers = ranges.reduce((sum, range) => sum + registersFor(range), 0);
    if (registers > this.freeRegisters())
      return "the CPU's four watch registers, of 8 bytes each, do not reach that far";
    const gdbNumbers: number[] = [];
    this.mirrors.set(watchpoint, { gdbNumbers, registers, place, value: compared });
    for (const { start, end } of ranges) {
      const expression = quote(`*(char (*)[${end - start}]) ${hex(start)}`);
      const { fields, error } = await host.withStoppedThread(inferior, (gdbId) =>
        host.gdb.ask(`-break-watch --thread ${gdbId} --language c ${compared === undefined ? '-a ' : ''}${expression}`),
      );
      if (error !== undefined) return error.replace(/\.$/, '');
      gdbNumbers.push(watchNumberOf(fields));
    }
    return undefined;
  }

  async remove(watchpoint: Watchpoint): Promise<void> {
    const numbers = this.mirrors.get(watchpoint)?.gdbNumbers ?? [];
    this.mirrors.delete(watchpoint);
    if (numbers.length > 0) await this.hosts.current?.gdb.ask(`-break-delete ${numbers.join(' ')}`);
  }

  private freeRegisters(): number {
    const gdbOwn = this.list.all.filter(({ enabled, host }) => enabled && /^(hw|read|acc) /.test(String(host?.type)));
    return [...this.mirrors.values()].reduce(
      (free, { registers }) => free - registers,
      WATCH_REGISTERS - gdbOwn.length,
    );
  }
}

/** A register watches 1, 2, 4 or 8 bytes that are aligned to their size. */
function registersFor({ start, end }: AddressRange): number {
  let count = 0;
  for (let at = start; at < end && count <= WATCH_REGISTERS; count++) {
    at += [8, 4, 2].find((size) => at % size === 0 && at + size <= end) ?? 1;
  }
  return count;
}
