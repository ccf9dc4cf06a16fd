/** An inferior, and what is on its device, as front ends see them. */

import type { Finding as OwnFinding } from '../check/index.js';
import { detailLines, findingText } from '../check/index.js';
import type { AddressRange } from '../common/ranges.js';
import type { Dispatch, Queue } from '../gpu/contract.js';
import type { Program } from '../runtime/contract.js';
import type { LoggedDispatch } from '../session/dispatch-log.js';
import { describeWaves } from '../session/fault-report.js';
import type { Exit, Inferior as OwnInferior } from '../session/inferior.js';
import type { Session } from '../session/session.js';
import type { InferiorSettings } from '../session/settings.js';
import type { Agent } from '../session/target-ids.js';
import { agentsOf, dispatchTargetId, queueTargetId } from '../session/target-ids.js';
import { userFrame } from '../source/stacks/symbolize.js';
import type { SourcePosition } from '../source/symbols/model.js';

const BARRIER_BIT = 8;
const ACQUIRE_SCOPE_SHIFT = 9;
const RELEASE_SCOPE_SHIFT = 11;

export interface Finding extends Pick<OwnFinding, 'kind' | 'severity' | 'message'> {
  /** The setting `checkFrom` takes this. */
  readonly id: string;
  /** The whole report, and those of its lines that follow the first stack. */
  readonly text: string;
  readonly details: readonly string[];
  /** Where each of its events happened, in the user's own code. */
  readonly positions: readonly SourcePosition[];
}

export interface Library {
  /** A shared library's path, or a code object's URI. */
  readonly name: string;
  readonly ranges: readonly AddressRange[];
  /** Set for a code object. */
  readonly device?: { readonly isRead: boolean; readonly hasDebugInfo: boolean };
}

export interface DispatchStatus extends Dispatch {
  readonly targetId: string;
  /** The kernel's signature. */
  readonly kernel?: string;
  /** The barrier bit and the fences, in ROCgdb's letters. */
  readonly fence: string;
}

export interface DispatchRecord extends Omit<LoggedDispatch, 'code'> {
  readonly kernel?: string;
  /** Whether it is under way at the moment that is shown, which may be past. */
  readonly isOpen: boolean;
  readonly blocksStarted?: number;
}

export interface LoadedFile {
  /** The path is as the user named it: for a source, not what it was compiled to. */
  readonly path: string;
  /** The working folder at that time, from which `path` and the options count. */
  readonly folder: string;
  /** The file, the user's headers and the files of a kernel's arguments, each with its time of modification. */
  readonly inputs: ReadonlyMap<string, number | undefined>;
}

export const loadedFiles = new WeakMap<Program, LoadedFile>();

export class Inferior {
  constructor(
    private readonly session: Session,
    private readonly own: OwnInferior,
  ) {}

  get number(): number {
    return this.own.number;
  }

  get live(): boolean {
    return this.own.live;
  }

  /** Undefined for a lone kernel. */
  get pid(): number | undefined {
    return this.own.pid;
  }

  get isAttached(): boolean {
    return this.own.isAttached;
  }

  /** Whether the device is shown as it was at an earlier moment. */
  get inPast(): boolean {
    return this.own.inPast;
  }

  get lastExit(): Exit | undefined {
    return this.own.lastExit;
  }

  get settings(): Readonly<InferiorSettings> {
    return this.own.settings;
  }

  /** Undefined if nothing is loaded. `path` is as the user named it, and an exec changes `executable`. */
  get program(): { readonly kind: Program['kind']; readonly path?: string } | undefined {
    const { program } = this.own;
    return program && { kind: program.kind, path: loadedFiles.get(program)?.path };
  }

  get executable(): string | undefined {
    return this.own.executable;
  }

  get corePath(): string | undefined {
    return this.own.core?.path;
  }

  /** The name of the GPU that it runs on, or was built for. */
  get target(): string | undefined {
    return (this.own.device?.target ?? this.own.program?.target)?.name;
  }

  get hasDevice(): boolean {
    return this.own.device !== undefined;
  }

  /** These stand for the present run and for the latest device, and are only good for comparing. */
  get identities(): { readonly run?: object; readonly device: object } {
    return { run: this.own.launch, device: this.own.dispatchLog };
  }

  get isChecked(): boolean {
    return this.session.lifecycle.checksOf(this.own) !== undefined;
  }

  /** All that the checks have found in the latest run. */
  findings(): Finding[] {
    return this.own.whilePaused(() => this.session.lifecycle.checksOf(this.own)?.findings ?? []).map(findingOf);
  }

  /** The host's shared libraries, and then the loaded code objects. */
  libraries(): Library[] {
    const onHost = (this.live && this.session.hosts.current?.librariesOf(this.number)) || [];
    return [
      ...Array.from(onHost, ([name, ranges]) => ({ name, ranges })),
      ...this.own.code.list().map(({ uri, symbols, isRead }) => ({
        name: uri,
        ranges: [symbols.textRange],
        device: { isRead, hasDebugInfo: symbols.hasDebugInfo },
      })),
    ];
  }

  /** From now on its loaded code objects have no functions, lines or variables. */
  forgetSymbols(): void {
    this.own.code.forgetSymbols();
    this.session.breakpoints.resolveOnDevice();
  }

  /** Undoes `forgetSymbols`, for the code objects whose names match. */
  recallSymbols(pattern?: RegExp): void {
    this.own.code.recallSymbols(pattern);
    this.session.breakpoints.resolveOnDevice();
  }

  agents(): Agent[] {
    return this.own.device ? agentsOf(this.own.device) : [];
  }

  queues(): (Queue & { readonly targetId: string })[] {
    return (this.own.device?.queues() ?? []).map((queue) => ({ ...queue, targetId: queueTargetId(queue) }));
  }

  /** The program's dispatches that are running. */
  dispatches(): DispatchStatus[] {
    const { device, code } = this.own;
    const all = this.own.whilePaused(() => device?.dispatches() ?? []);
    return all
      .filter((dispatch) => !code.isInternal(dispatch.entryAddress))
      .map((dispatch) => {
        const kernel = code.loaded.functionAt(dispatch.entryAddress)?.signature;
        return { ...dispatch, targetId: dispatchTargetId(dispatch), kernel, fence: fenceOf(dispatch) };
      });
  }

  /**
   * The latest dispatches, ended or not. A core, or a device that ran before the session came, has some with no start.
   */
  dispatchLog(): DispatchRecord[] {
    const { device, code, dispatchLog } = this.own;
    const logged = dispatchLog.all;
    const open = device?.paused ? device.dispatches() : undefined;
    const progress = device?.progress?.() ?? [];
    const unheard = (open ?? [])
      .filter(({ id, entryAddress }) => !code.isInternal(entryAddress) && !logged.some((it) => it.dispatch.id === id))
      .map(
        (dispatch): LoggedDispatch => ({
          dispatch,
          code: code.loaded.codeAt(dispatch.entryAddress),
          began: 0,
          instructions: 0,
        }),
      );
    return [...unheard, ...logged].map(({ code, ...entry }) => ({
      ...entry,
      kernel: code?.functionAt(entry.dispatch.entryAddress)?.name,
      isOpen: open?.some(({ id }) => id === entry.dispatch.id) ?? (device !== undefined && entry.ended === undefined),
      blocksStarted: progress.find((each) => each.dispatch.id === entry.dispatch.id)?.started,
    }));
  }

  /** How many waves are resident, and what they are doing. */
  countWaves(): Record<'total' | 'running' | 'stepping' | 'stopped', number> {
    const { threads, stops } = this.session;
    const states = this.own.whilePaused(() =>
      threads
        .residentWaves(this.own)
        .map((thread) => (stops.deviceOf(this.own)?.isStepping(thread) ? 'stepping' : thread.state)),
    );
    const count = (state: string): number => states.filter((each) => each === state).length;
    return { total: states.length, running: count('running'), stepping: count('stepping'), stopped: count('stopped') };
  }

  /** Says where the waves are, as a report of a hang does. */
  describeWaves(): string {
    const { client } = this.own;
    return this.own.whilePaused(() => describeWaves(client ? [client] : []));
  }
}

export function findingOf(finding: OwnFinding): Finding {
  const { kind, severity, message, diagnosticId: id, backtraces } = finding;
  const positions = backtraces.flatMap(({ stack }) => userFrame(stack)?.position ?? []);
  return { kind, severity, message, id, text: findingText(finding), details: detailLines(finding), positions };
}

function fenceOf({ header }: Dispatch): string {
  const scope = (letter: string, shift: number): string => ['', `${letter}a`, `${letter}s`, ''][(header >> shift) & 3];
  const parts = [
    (header >> BARRIER_BIT) & 1 ? 'B' : '',
    scope('A', ACQUIRE_SCOPE_SHIFT),
    scope('R', RELEASE_SCOPE_SHIFT),
  ];
  return parts.filter(Boolean).join('|');
}
