/** An editor sends each set of breakpoints whole. This keeps the session's in step, and says what became of each. */
import { isDeepStrictEqual } from 'node:util';
import type { DebugProtocol } from '@vscode/debugprotocol';
import { hex } from '../common/hex.js';
import { UserError } from '../common/user-error.js';
import { hostLocationsOf } from '../session/breakpoints/host-breakpoints.js';
import type { Breakpoint } from '../session/breakpoints/model.js';
import { textOf } from '../session/host/mi.js';
import { sourcePath } from '../source/symbols/index.js';
import { isWatchpoint } from '../terminal/present/breakpoints.js';
import type { Client } from './client.js';
import type { Debuggee } from './debuggee.js';
import { errors } from './errors.js';

export interface Wish {
  /** As the editor sent it. An equal one in the next set is the same breakpoint, and keeps its count of hits. */
  readonly request: { readonly hitCondition?: string };
  /** The reason of a stop at it. */
  readonly reason: string;
  /** The editor's own name for the file, which may differ from the compiler's. */
  readonly source?: DebugProtocol.Source;
  make(debuggee: Debuggee): Promise<Breakpoint>;
}

interface Entry {
  readonly id: number;
  readonly wish: Wish;
  made?: Breakpoint;
  refusal?: string;
  told?: DebugProtocol.Breakpoint;
}

export class BreakpointSets {
  private readonly sets = new Map<string, Entry[]>();
  private nextId = 1;
  private stopsAtFindings = false;
  /** Undefined until a program is loaded. */
  private debuggee?: Debuggee;

  constructor(readonly client: Client) {}

  async replace(name: string, wishes: readonly Wish[]): Promise<{ breakpoints: DebugProtocol.Breakpoint[] }> {
    const old = new Set(this.sets.get(name));
    const entries = wishes.map((wish): Entry => {
      const same = [...old].find((entry) => entry.made && isDeepStrictEqual(entry.wish.request, wish.request));
      if (same) old.delete(same);
      return same ?? { id: this.nextId++, wish };
    });
    this.sets.set(name, entries);
    for (const { made } of old) if (made) await this.debuggee?.session.breakpoints.remove(made);
    for (const entry of entries) await this.place(entry);
    return { breakpoints: entries.map((entry) => this.tell(entry)) };
  }

  /** An editor's box that was never ticked does not overrule the launch's settings. */
  async stopAtFindings(on: boolean): Promise<void> {
    if (on !== this.stopsAtFindings) await this.debuggee?.terminal.quietly(`set check ${on ? 'on' : 'off'}`);
    this.stopsAtFindings = on;
  }

  async placeIn(debuggee: Debuggee): Promise<void> {
    this.debuggee = debuggee;
    debuggee.session.settings.check ||= this.stopsAtFindings;
    for (const entry of this.entries) await this.place(entry);
  }

  idOf(breakpoint: Breakpoint): number | undefined {
    return this.entries.find(({ made }) => made?.number === breakpoint.number)?.id;
  }

  reasonOf(breakpoint: Breakpoint): string {
    const entry = this.entries.find(({ made }) => made?.number === breakpoint.number);
    return entry?.wish.reason ?? (isWatchpoint(breakpoint) ? 'data breakpoint' : 'breakpoint');
  }

  /** Code has been loaded, a watched frame has ended, or a command has deleted some. */
  announceChanges(): void {
    const all = this.debuggee?.session.breakpoints.all ?? [];
    for (const [name, entries] of this.sets) {
      const gone = new Set<Entry>();
      for (const entry of entries) {
        const { made, told } = entry;
        // The session replaces a watchpoint of gdb's with one of its own, once that comes to lie on the device.
        entry.made = all.find(({ number }) => number === made?.number);
        if (made && !entry.made) {
          gone.add(entry);
          this.client.send('breakpoint', { reason: 'removed', breakpoint: { id: entry.id, verified: false } });
        } else if (!isDeepStrictEqual(told, this.tell(entry))) {
          this.client.send('breakpoint', { reason: 'changed', breakpoint: entry.told });
        }
      }
      this.sets.set(
        name,
        entries.filter((entry) => !gone.has(entry)),
      );
    }
  }

  private get entries(): Entry[] {
    return [...this.sets.values()].flat();
  }

  private async place(entry: Entry): Promise<void> {
    const { debuggee } = this;
    if (!debuggee || entry.made) return;
    try {
      const { passes, once } = parseHitCondition(entry.wish.request.hitCondition);
      entry.made = await entry.wish.make(debuggee);
      if (once) entry.made.afterHit = 'disable';
      if (passes > 0) await debuggee.session.breakpoints.setIgnoreCount(entry.made, passes);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      entry.refusal = error.message;
    }
  }

  private tell(entry: Entry): DebugProtocol.Breakpoint {
    entry.told = { id: entry.id, ...this.describe(entry) };
    return entry.told;
  }

  private describe({ made, refusal, wish }: Entry): DebugProtocol.Breakpoint {
    if (refusal !== undefined) return { verified: false, reason: 'failed', message: refusal };
    if (!made) return { verified: false, reason: 'pending', message: 'No program is being debugged yet.' };
    if (made.kind !== 'code') return { verified: true };
    const [onDevice] = made.device;
    const [onHost] = hostLocationsOf(made);
    if (!onDevice && !onHost) {
      return { verified: false, reason: 'pending', message: 'The program has no code here yet. Was it built with -g?' };
    }
    const position = onDevice?.site.position;
    const [path, line] = onDevice
      ? [position && sourcePath(position.file), position?.line]
      : [textOf(onHost.fullname), Number(onHost.line)];
    const address = onDevice
      ? onDevice.loaded && onDevice.site.address
      : this.debuggee?.session.pid && Number(onHost.addr);
    return {
      verified: true,
      source: wish.source ?? (path ? this.client.toSource(path) : undefined),
      line: line ? this.client.toLine(line) : undefined,
      instructionReference: address ? hex(address) : undefined,
    };
  }
}

function parseHitCondition(text = ''): { passes: number; once: boolean } {
  const [, relation, count] = /^\s*(>=|>|==?|)\s*(\d+)\s*$/.exec(text) ?? [];
  if (count === undefined && text.trim() !== '') throw errors.badHitCondition(text);
  return { passes: Number(count ?? 0) - Number(relation !== '>'), once: relation?.startsWith('=') ?? false };
}
