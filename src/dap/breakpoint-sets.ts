/** An editor sends each set of breakpoints whole. This keeps the session's in step, and says what became of each. */

import { isDeepStrictEqual } from 'node:util';
import type { DebugProtocol } from '@vscode/debugprotocol';
import { hex } from '../common/hex.js';
import { UserError } from '../common/user-error.js';
import type { Breakpoint, BreakpointSummary, Focus, Service } from '../service/index.js';
import type { Client } from './client.js';
import { errors } from './errors.js';

/** What a `dataId` stands for. */
export interface Datum {
  readonly focus: Focus;
  readonly expression: string;
  readonly byLocation: boolean;
}

/** Where breakpoints are made, once a program is loaded. */
export interface Target {
  readonly service: Service;
  readonly data: ReadonlyMap<string, Datum>;
}

export interface Requested {
  /** This is what the editor sent. An equal one in the next set is the same breakpoint, and keeps its count of hits. */
  readonly request: { readonly hitCondition?: string };
  /** The reason of a stop at it. */
  readonly reason: string;
  /** The editor's own name for the file, which may differ from the compiler's. */
  readonly source?: DebugProtocol.Source;
  make(target: Target): Promise<Breakpoint>;
}

interface Entry {
  readonly id: number;
  readonly asked: Requested;
  made?: Breakpoint;
  refusal?: string;
  told?: DebugProtocol.Breakpoint;
}

export class BreakpointSets {
  private readonly sets = new Map<string, Entry[]>();
  private nextId = 1;
  private stopsAtFindings = false;
  /** Undefined until a program is loaded. */
  private target?: Target;

  constructor(readonly client: Client) {}

  async replace(name: string, requested: readonly Requested[]): Promise<{ breakpoints: DebugProtocol.Breakpoint[] }> {
    const old = new Set(this.sets.get(name));
    const entries = requested.map((asked): Entry => {
      const same = [...old].find((entry) => entry.made && isDeepStrictEqual(entry.asked.request, asked.request));
      if (same) old.delete(same);
      return same ?? { id: this.nextId++, asked };
    });
    this.sets.set(name, entries);
    for (const { made } of old) if (made) await this.target?.service.breakpoints.remove(made.number);
    for (const entry of entries) await this.place(entry);
    return { breakpoints: entries.map((entry) => this.tell(entry)) };
  }

  /** An editor's box that was never ticked does not overrule the launch's settings. */
  async stopAtFindings(on: boolean): Promise<void> {
    if (on !== this.stopsAtFindings) await this.target?.service.configure('check', on);
    this.stopsAtFindings = on;
  }

  async placeIn(target: Target): Promise<void> {
    this.target = target;
    if (this.stopsAtFindings) target.service.configureNextRun({ check: true });
    for (const entry of this.entries) await this.place(entry);
  }

  idOf(breakpoint: BreakpointSummary): number | undefined {
    return this.entries.find(({ made }) => made?.number === breakpoint.number)?.id;
  }

  reasonOf(breakpoint: BreakpointSummary): string {
    const entry = this.entries.find(({ made }) => made?.number === breakpoint.number);
    return entry?.asked.reason ?? (breakpoint.kind === 'watch' ? 'data breakpoint' : 'breakpoint');
  }

  /** Code has been loaded, a watched frame has ended, or a command has deleted some. */
  announceChanges(): void {
    const all = this.target?.service.breakpoints.all() ?? [];
    for (const [name, entries] of this.sets) {
      const gone = new Set<Entry>();
      for (const entry of entries) {
        const { made, told } = entry;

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
    const { target } = this;
    if (!target || entry.made) return;
    try {
      const { passes, once } = parseHitCondition(entry.asked.request.hitCondition);
      entry.made = await entry.asked.make(target);
      if (once) target.service.breakpoints.setActions(entry.made.number, { afterHit: 'disable' });
      if (passes > 0) await target.service.breakpoints.setIgnoreCount(entry.made.number, passes);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      entry.refusal = error.message;
    }
  }

  private tell(entry: Entry): DebugProtocol.Breakpoint {
    entry.told = { id: entry.id, ...this.describe(entry) };
    return entry.told;
  }

  private describe({ made, refusal, asked }: Entry): DebugProtocol.Breakpoint {
    if (refusal !== undefined) return { verified: false, reason: 'failed', message: refusal };
    if (!made) return { verified: false, reason: 'pending', message: 'No program is being debugged yet.' };
    if (made.kind !== 'code') return { verified: true };
    const location = made.locations.find(({ side }) => side === 'device') ?? made.locations[0];
    if (!location) {
      const awaited = this.target?.service.breakpoints.awaited(made.number);
      if (awaited?.position)
        return { verified: true, source: asked.source, line: this.client.toLine(awaited.position.line) };
      if (awaited?.refusal) return { verified: false, reason: 'failed', message: awaited.refusal };
      return { verified: false, reason: 'pending', message: 'The program has no code here yet. Was it built with -g?' };
    }
    const { path, position, side, isLoaded } = location;
    const line = position?.line;
    const address = (side === 'device' ? isLoaded : this.target?.service.selection.inferior.pid) && location.address;
    return {
      verified: true,
      source: asked.source ?? (path ? this.client.toSource(path) : undefined),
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
