/** The CPU's watch registers, lent to watchpoints on device memory so that they see the host's own accesses too. */
import { hex } from '../../common/hex.js';
import type { AddressRange } from '../../common/ranges.js';
import { quote } from '../host/mi.js';
import type { Session } from '../session.js';
import { watchNumberOf } from './host-breakpoints.js';
import type { Watchpoint } from './model.js';

const WATCH_REGISTERS = 4;

const FLAGS = { write: '', read: '-r ', access: '-a ' };

interface Mirror {
  readonly gdbNumbers: readonly number[];
  readonly registers: number;
  readonly place: string;
  value: string;
}

export class HostMirrors {
  private readonly mirrors = new Map<Watchpoint, Mirror>();

  constructor(private readonly session: Session) {}

  ownerOf(gdbNumber: number): Watchpoint | undefined {
    return [...this.mirrors].find(([, mirror]) => mirror.gdbNumbers.includes(gdbNumber))?.[0];
  }

  /** Returns why the host cannot be watched, if it cannot. */
  async set(watchpoint: Watchpoint, ranges: readonly AddressRange[], value: string): Promise<string | undefined> {
    const { host } = this.session;
    const place = JSON.stringify(ranges);
    const known = this.mirrors.get(watchpoint);
    if (known?.place === place) return this.refresh(known, value).then(() => undefined);
    await this.remove(watchpoint);
    if (ranges.length === 0 || this.session.program?.kind === 'kernel') return undefined;
    if (!host) return 'that needs gdb';
    const registers = ranges.reduce((sum, range) => sum + registersFor(range), 0);
    if (registers > this.freeRegisters())
      return "the CPU's four watch registers, of 8 bytes each, do not reach that far";
    const gdbNumbers: number[] = [];
    this.mirrors.set(watchpoint, { gdbNumbers, registers, place, value });
    for (const { start, end } of ranges) {
      const expression = quote(`*(char (*)[${end - start}]) ${hex(start)}`);
      const { fields, error } = await host.withStoppedThread((gdbId) =>
        host.gdb.ask(`-break-watch --thread ${gdbId} --language c ${FLAGS[watchpoint.access]}${expression}`),
      );
      if (error !== undefined) return error.replace(/\.$/, '');
      gdbNumbers.push(watchNumberOf(fields));
    }
    return undefined;
  }

  async remove(watchpoint: Watchpoint): Promise<void> {
    const numbers = this.mirrors.get(watchpoint)?.gdbNumbers ?? [];
    this.mirrors.delete(watchpoint);
    if (numbers.length > 0) await this.session.host?.gdb.ask(`-break-delete ${numbers.join(' ')}`);
  }

  /** gdb compares with the value that it last saw, and reads that anew when a watchpoint is enabled. */
  private async refresh(mirror: Mirror, value: string): Promise<void> {
    if (mirror.value === value || mirror.gdbNumbers.length === 0) return;
    mirror.value = value;
    const numbers = mirror.gdbNumbers.join(' ');
    const { host } = this.session;
    await host?.withStoppedThread(async (gdbId) => {
      await host.gdb.ask(`-break-disable ${numbers}`);
      await host.gdb.ask(`-break-enable --thread ${gdbId} ${numbers}`);
    });
  }

  private freeRegisters(): number {
    const gdbOwn = this.session.breakpoints.all.filter(
      ({ enabled, host }) => enabled && /^(hw|read|acc) /.test(String(host?.type)),
    );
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
