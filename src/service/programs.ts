/** Loads programs and cores, starts and ends them, and keeps the files that are written off those that are read. */

import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { ElfFile, isElf64 } from '../binary/elf.js';
import { Source } from '../binary/source.js';
import { shellQuote } from '../common/shell.js';
import { systemReason, UserError } from '../common/user-error.js';
import type { Program, ProgramOptions } from '../runtime/contract.js';
import { sourcesOfProgram } from '../runtime/dependencies.js';
import { prepareProgram } from '../runtime/program.js';
import type { Core } from '../session/cores/core.js';
import { readCore } from '../session/cores/core.js';
import { errors as coreErrors } from '../session/cores/errors.js';
import { openCore, saveSessionCore } from '../session/cores/session-cores.js';
import { errors } from '../session/errors.js';
import { sendAllSettings, sendWorkingFolder } from '../session/host/settings.js';
import {
  argumentFiles,
  checkOutput,
  checkOutputs,
  filesAmong,
  type Input,
  inputsOf,
  savedFiles,
} from '../session/overwrites.js';
import type { Session } from '../session/session.js';
import { keepSources } from '../source/symbols/source-text.js';
import type { Breakpoint } from './breakpoints.js';
import { describeBreakpoint } from './breakpoints.js';
import type { Handles } from './handles.js';
import type { Inferior } from './inferior.js';
import { loadedFiles } from './inferior.js';
import type { Focus } from './model.js';

/** The commands that write files. */
export type Writer = 'dump' | 'append' | 'gcore' | 'save breakpoints' | 'logging';

export interface RunRequest {
  /** The arguments are as a shell would read them. They are kept for the next run. */
  readonly args?: string;
  /** A lone kernel stands for `main`, and its first instruction for the program's. */
  readonly stopsAt?: 'main' | 'first-instruction';
}

/** A front end that narrates a run is told of each of its steps. */
export interface RunObserver {
  /** It may throw, to keep the program that runs already. */
  willKill?(): Promise<void>;
  reloading?(changedFile: string): void;
  breakpointSet?(breakpoint: Breakpoint): void;
  starting?(kind: Program['kind'], name: string): void;
}

/** A core that has been read, and can be opened. */
export type CoreFile = Pick<Core, 'command' | 'cause'>;

const SHELL_WORD = /(?:'[^']*'|"[^"]*"|[^\s'"<>])+/g;
const OUTPUT_REDIRECTION = />\s*\S+/g;

export class Programs {
  /** The scripts of commands that have been run, or that the command line has named. They count as inputs. */
  readonly scriptPaths = new Set<string>();
  private readonly session: Session;

  constructor(
    private readonly handles: Handles,
    private readonly options: ProgramOptions,
    private readonly resumed: () => void,
  ) {
    this.session = handles.session;
  }

  /** Starts gdb before there is a program, so that it can take commands. */
  openHost(): Promise<void> {
    return this.session.hosts.open();
  }

  /** `path` is an executable, a source or a kernel. Breakpoints are placed anew in it. */
  async load(inferior: Inferior, path: string): Promise<void> {
    const { launcher, hosts, events } = this.session;
    const modified = modificationTime(path);
    const program = await prepareProgram(path, this.options);
    checkOutputs(savedFiles(program), () => [...inputsOf(path, program, this.options.cflags), ...this.scripts()]);
    const sources = sourcesOfProgram(program);
    keepSources(sources);
    await launcher.load(this.handles.ownInferior(inferior), program);
    const inputs = new Map([[path, modified]]);
    for (const each of sources) if (each !== resolve(path)) inputs.set(each, modificationTime(each));
    for (const { file } of argumentFiles(program)) inputs.set(file, modificationTime(file));
    loadedFiles.set(program, { path, folder: process.cwd(), inputs });
    if (program.kind === 'host' && hosts.whyNone)
      events.warn(`${hosts.whyNone.message}\nDevice code can still be debugged.`);
    await this.updateHost();
  }

  /** Ends the inferior's program, and forgets it. */
  unload(inferior: Inferior): Promise<void> {
    return this.session.launcher.unload(this.handles.ownInferior(inferior));
  }

  /** Whether a host program was built without `-g`. gdb is asked too, as it may have found a separate file. */
  async lacksDebugInfo(inferior: Inferior): Promise<boolean> {
    const own = this.handles.ownInferior(inferior);
    const { program } = own;
    const host = this.session.hosts.current;
    if (program?.kind !== 'host' || !host) return false;
    const source = Source.fromFile(program.executable);
    return (
      isElf64(source) &&
      !new ElfFile(source).section('.debug_info') &&
      !(await host.at({ inferior: own, frame: 0 }).currentSource())
    );
  }

  /** Starts the program from its beginning, and loads it again first if its files have changed. */
  async run(inferior: Inferior, { args, stopsAt }: RunRequest = {}, observer: RunObserver = {}): Promise<void> {
    const { lifecycle, launcher, breakpoints, contexts } = this.session;
    const own = this.handles.ownInferior(inferior);
    if (args && own.program?.kind === 'kernel') throw errors.kernelTakesNoArguments();
    if (own.core && !own.program) throw coreErrors.nothingToRun();
    if (own.live && !own.core) await observer.willKill?.();
    await lifecycle.kill(own);
    await this.reloadIfChanged(inferior, observer);
    const { program } = own;
    if (!program) throw errors.noProgram();
    if (args) own.settings.args = args;
    const kernel = program.kind === 'kernel' ? program.launch.kernel.name : undefined;
    const atEntry = stopsAt === 'first-instruction';
    if (stopsAt && (kernel || !atEntry)) {
      const made = await breakpoints.create(contexts.at({ inferior: own, frame: 0 }), {
        location: atEntry ? `*${kernel}` : (kernel ?? 'main'),
        temporary: true,
      });
      observer.breakpointSet?.(describeBreakpoint(made));
    }
    observer.starting?.(program.kind, kernel ?? (program.kind === 'host' ? program.executable : ''));
    await launcher.run(own, atEntry);
    this.resumed();
  }

  /**
   * Stops a process that `wavebreak run` has started. `found` is told which, as `pid` may be that of the run itself.
   */
  attach(inferior: Inferior, pid: number, found?: (pid: number) => void): Promise<void> {
    return this.session.launcher.attach(this.handles.ownInferior(inferior), pid, async (chosen) => {
      await this.updateHost();
      found?.(chosen);
    });
  }

  /** Lets the process go on by itself. */
  async detach(inferior: Inferior): Promise<void> {
    if (!inferior.live || inferior.corePath) throw errors.notRunning();
    if (inferior.pid === undefined) throw errors.noProcessToDetach();
    await this.session.lifecycle.detach(this.handles.ownInferior(inferior));
  }

  /** Ends its program, or closes its core. */
  kill(inferior: Inferior): Promise<void> {
    return this.session.lifecycle.kill(this.handles.ownInferior(inferior));
  }

  /** Makes room for another program. */
  async addInferior(): Promise<Inferior> {
    this.session.hosts.require();
    return this.handles.inferior(await this.session.lifecycle.add());
  }

  /** The inferior must not be live. */
  removeInferior(inferior: Inferior): Promise<void> {
    return this.session.lifecycle.remove(this.handles.ownInferior(inferior));
  }

  readCore(path: string): CoreFile {
    return readCore(path);
  }

  openCore(inferior: Inferior, core: CoreFile): Promise<void> {
    return openCore(this.session, this.handles.ownInferior(inferior), core as Core);
  }

  /** The name of a core for which the user gives none. */
  defaultCorePath(inferior: Inferior): string {
    return `core.${this.handles.ownInferior(inferior).clientPid ?? process.pid}`;
  }

  /** Returns how many waves it has saved. */
  saveCore(focus: Focus, path: string): number {
    const { program, executable, settings } = focus.inferior;
    const command = `${shellQuote(program?.path ?? executable ?? '')} ${settings.args}`.trim();
    return saveSessionCore(this.session, this.handles.ownFocus(focus), path, command);
  }

  /** The next run starts there. */
  async changeFolder(path: string): Promise<void> {
    enterFolder(path);
    const host = this.session.hosts.current;
    if (host) await sendWorkingFolder(host.anywhere);
  }

  /** Throws if writing to `path` would destroy an input, or another output such as the log. */
  checkOutput(writer: Writer, path: string, logPath?: string): void {
    const saved = this.session.inferiors.all.flatMap(({ program }) => (program ? savedFiles(program) : []));
    const others = logPath && writer !== 'logging' ? [...saved, { path: logPath, writer: 'logging' }] : saved;
    checkOutput(
      { path, writer, mayHoldCode: writer === 'dump' || writer === 'append' },
      this.inputsFor(writer),
      others,
    );
  }

  private *inputsFor(writer: Writer): Generator<Input> {
    for (const { program, core, settings } of this.session.inferiors.all) {
      // A core or a list of breakpoints may be saved again under the name that it was read from.
      if (core && writer !== 'gcore') yield { file: core.path, role: 'the open core' };
      const file = program && loadedFiles.get(program);
      if (program) yield* inputsOf(file ? resolve(file.folder, file.path) : '', program, this.options.cflags);
      const words = settings.args.replace(OUTPUT_REDIRECTION, '').match(SHELL_WORD) ?? [];
      yield* filesAmong(
        words.map((word) => word.replace(/['"]/g, '')),
        "a file among the program's arguments",
      );
    }
    if (writer !== 'save breakpoints') yield* this.scripts();
    yield { file: 0, role: 'the standard input' };
  }

  private scripts(): Input[] {
    return Array.from(this.scriptPaths, (file) => ({ file, role: 'a script of commands' }));
  }

  private async updateHost(): Promise<void> {
    const { hosts, settings } = this.session;
    if (hosts.current) await sendAllSettings(hosts.current.anywhere, settings);
  }

  private async reloadIfChanged(inferior: Inferior, observer: RunObserver): Promise<void> {
    const { program } = this.handles.ownInferior(inferior);
    const file = program && loadedFiles.get(program);
    if (!file) return;
    const [changed] =
      [...file.inputs].find(([path, modified]) => modificationTime(resolve(file.folder, path)) !== modified) ?? [];
    if (changed === undefined) return;
    observer.reloading?.(changed);
    const here = process.cwd();
    enterFolder(file.folder);
    try {
      await this.load(inferior, file.path);
    } finally {
      enterFolder(here);
    }
  }
}

export function enterFolder(path: string): void {
  try {
    process.chdir(path);
  } catch (error) {
    throw new UserError(`${path}: ${systemReason(error)}.`);
  }
  process.env.PWD = process.cwd();
}

function modificationTime(path: string): number | undefined {
  try {
    return statSync(path).mtimeMs;
  } catch {
    return undefined;
  }
}
