/** A program, and the process or lone kernel that runs it. This is only its state: `Lifecycle` changes it. */
import type { DeviceChecker } from '../check/index.js';
import { isInArena } from '../common/addresses.js';
import { contains } from '../common/ranges.js';
import type { Device } from '../gpu/contract.js';
import { withoutAlias } from '../gpu/contract.js';
import type { History } from '../history/history.js';
import type { Client, Program } from '../runtime/contract.js';
import { HostSymbols } from '../source/symbols/host-symbols.js';
import type { ElfSymbolAt, ProgramSymbols } from '../source/symbols/model.js';
import { CodeTable } from './code-table.js';
import type { Core } from './cores/core.js';
import { DispatchLog } from './dispatch-log.js';
import type { Launch } from './launch.js';
import { defaultInferiorSettings } from './settings.js';

export interface Exit {
  readonly kind: 'exited';
  readonly inferior: number;
  /** Undefined for a lone kernel. */
  readonly pid?: number;
  readonly code?: number;
  readonly signal?: string;
}

export type ExitStatus = Pick<Exit, 'code' | 'signal'>;

export class Inferior {
  readonly settings = defaultInferiorSettings();
  program?: Program;
  /** The executable that it runs now, which an exec changes. */
  executable?: string;
  /** The dispatches of its latest device. */
  dispatchLog = new DispatchLog();
  /** Set while it is live. */
  launch?: Launch<Inferior>;
  /** Undefined for a lone kernel. */
  pid?: number;
  /** The user of the device that is debugged: the process itself, or a child if the program only starts others. */
  client?: Client;
  /** This outlasts the process, as a recording does. */
  latestClient?: Pick<Client, 'tritonLaunch'>;
  /** Set if the latest run was checked. The checks have to hear of what the user writes. */
  checker?: Pick<DeviceChecker, 'editable' | 'willCopy'>;
  /** Set while there is a recording of its device. */
  history?: History;
  /** An inferior with a core is live, but has no process and cannot run. */
  core?: Core;
  /**
   * A guest is one more child of a program that only starts others. gdb does not hold it, and it runs with its parent.
   */
  isGuest = false;
  /** The process ran before the session came, and is to outlive it. */
  isAttached = false;
  /** In all-stop mode, whether it has been resumed. In non-stop mode, whether it has been started. */
  isResumed = false;
  /** Whether a replay is moving through its recording. */
  isReplaying = false;
  /** How the latest run ended. Undefined if it was killed, or has not ended. */
  lastExit?: Exit;
  private hostSymbols?: HostSymbols;
  private codeTable = new CodeTable();

  /** gdb has the same number for it. */
  constructor(public number: number) {}

  get code(): CodeTable {
    return this.codeTable;
  }

  set code(table: CodeTable) {
    this.codeTable = table;
    table.loaded.tritonLaunch = (dispatch) => this.latestClient?.tritonLaunch?.(dispatch);
  }

  get live(): boolean {
    return this.launch !== undefined;
  }

  get isRunning(): boolean {
    return this.isResumed || this.isReplaying;
  }

  get inPast(): boolean {
    return this.history?.past !== undefined;
  }

  /**
   * The device as it was, while the past is shown. Undefined until the program first uses the GPU, and after it ends.
   */
  get device(): Device | undefined {
    return this.history?.past ?? this.client?.device;
  }

  /** The process whose memory the device can reach. */
  get clientPid(): number | undefined {
    return this.client?.pid ?? this.pid;
  }

  /** The function or variable of the host's that holds an address. */
  hostSymbolAt(address: number): ElfSymbolAt | undefined {
    const pid = this.core ? undefined : this.clientPid;
    if (pid === undefined || isInArena(address)) return undefined;
    if (this.hostSymbols?.pid !== pid) this.hostSymbols = new HostSymbols(pid);
    return this.hostSymbols.symbolAt(address);
  }

  /** The loaded code objects, or those that the program holds while none is loaded. */
  get symbols(): ProgramSymbols {
    return this.code.current;
  }

  whilePaused<T>(action: () => T): T {
    const { device } = this;
    return device ? device.whilePaused(action) : action();
  }

  /** While the past is shown, this names the memory at an address if waves could reach it and yet it has no past. */
  unrecordedAt(address: number): string | undefined {
    const history = this.inPast ? this.history : undefined;
    if (history?.mappedRanges.some((range) => contains(range, withoutAlias(address)))) return "the host's own memory";
    const isAliased = history?.replica.aliasedRanges().some((range) => contains(range, address));
    return isAliased ? 'memory that is mapped twice' : undefined;
  }
}
