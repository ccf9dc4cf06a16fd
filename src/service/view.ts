/** All that can be read and changed at one focus. */

import type { Context } from '../session/context.js';
import { type JumpTarget, jumpTargetOf, type PreparedReturn, prepareReturn } from '../session/control/redirects.js';
import { renumber } from '../session/host/numbering.js';
import type { HostView } from '../session/host/view.js';
import type { Display, Displays } from '../session/inspection/displays.js';
import type { ListPosition } from '../session/inspection/listing.js';
import { bindExpression } from '../session/tree/bound-expression.js';
import type { ValueNode } from '../session/tree/model.js';
import { ValueTree } from '../session/tree/value-tree.js';
import type { SourcePosition } from '../source/symbols/model.js';
import { Code } from './code.js';
import { Expressions } from './expressions.js';
import type { Handles } from './handles.js';
import { Memory } from './memory.js';
import type { Focus, Thread, WaveFrame } from './model.js';
import { Registers } from './registers.js';
import { Symbols } from './symbols.js';

const RUNS_PYTHON = /^(python|source)\b/;

/** An expression of the device's that keeps the meaning that it had where it was made. */
export interface BoundValue {
  /** Undefined if it names only globals. */
  readonly owner?: { readonly thread: Thread; readonly lane: number };
  /** Its value now. One with no owner is read at `here`. Undefined if its frame, or a block of it, has been left. */
  read(here: Focus): Promise<ValueNode | undefined>;
}

/** The host's gdb at one focus, for the commands and the MI requests that are passed on to it as they were typed. */
type HostConsole = Pick<HostView, 'console' | 'tryConsole' | 'complete' | 'show' | 'mi'>;

/** What outlasts a view. */
export interface ViewMemory {
  listed: ListPosition;
  readonly displays: Displays;
  /** Each frees one of gdb's objects that a tree of values has made. */
  readonly releases: (() => void)[];
}

export class View {
  readonly expressions: Expressions;
  readonly memory: Memory;
  readonly registers: Registers;
  readonly symbols: Symbols;
  readonly code: Code;
  /** Values as editors show them. */
  readonly tree: Pick<
    ValueTree,
    'evaluate' | 'parameters' | 'locals' | 'moduleConstants' | 'sharedMemory' | 'registers'
  >;
  private readonly context: Context;

  constructor(
    private readonly handles: Handles,
    private readonly kept: ViewMemory,
    readonly focus: Focus,
  ) {
    const context = handles.context(focus);
    this.context = context;
    this.expressions = new Expressions(handles, context);
    this.memory = new Memory(context);
    this.registers = new Registers(context);
    this.symbols = new Symbols(context, kept.listed);
    this.code = new Code(context, this.expressions);
    this.tree = this.treeAt(context);
  }

  /** Undefined if gdb is not installed, or the program is a lone kernel. */
  get host(): HostConsole | undefined {
    return this.context.host;
  }

  /** `host`, or a `UserError` that says why there is none. */
  requireHost(): HostConsole {
    return this.context.requireHost();
  }

  /** As the host's `tryConsole`. If the command has made a breakpoint, the text has the session's number for it. */
  async forward(line: string): Promise<{ text: string; warnings: string; error?: string }> {
    const { list } = this.handles.session;
    const before = list.nextNumber;
    if (RUNS_PYTHON.test(line)) this.handles.session.hosts.current?.gdb.python.setParameters(this.ownParameters());
    const { text, warnings, error } = await this.requireHost().tryConsole(line);
    const isSame = list.nextNumber === before;
    return { text: isSame ? text : text.replace(/^.*$/gm, (each) => renumber(list, each)), warnings, error };
  }

  private ownParameters(): Record<string, unknown> {
    const { nonStop, schedulerLocking } = this.handles.session.settings;
    const { preciseMemory, preciseAluExceptions, ldsException } = this.focus.inferior.settings;
    return {
      'non-stop': nonStop,
      'scheduler-locking': schedulerLocking,
      'amdgpu precise-memory': preciseMemory,
      'amdgpu precise-alu-exceptions': preciseAluExceptions,
      'amdgpu lds-exception': ldsException,
    };
  }

  /** The position of the host frame in focus, if it has one that can be found. */
  async hostPosition(): Promise<SourcePosition | undefined> {
    const { position } = (await this.context.host?.frame()) ?? {};
    return position?.file.path.startsWith('/') ? position : undefined;
  }

  /** Whether there is a gdb, and no wave has the focus. Questions about the thread are then gdb's to answer. */
  get isOnHost(): boolean {
    return this.context.host !== undefined && this.context.focus.thread?.kind !== 'wave';
  }

  /** The frames of the wave and lane in focus. Undefined unless a wave has it. Throws if that runs or has ended. */
  waveFrames(): WaveFrame[] | undefined {
    return this.context.focusedWave() && this.focus.thread?.wave?.frames(this.focus.lane);
  }

  /** The one of `waveFrames` that has the focus. */
  waveFrame(): WaveFrame | undefined {
    const thread = this.context.focusedWave();
    const frame = this.context.focusedFrame();
    return thread && frame && this.handles.frame(thread, frame);
  }

  /** Makes ready to end the frame in focus, with a value unless `expression` is empty. Undefined unless a wave has it. */
  async prepareReturn(expression: string): Promise<PreparedReturn | undefined> {
    const thread = this.context.focusedWave();
    return thread && prepareReturn(this.context, thread, expression);
  }

  /** Where a jump would take the wave in focus. Undefined unless a wave has it. */
  async jumpTarget(location: string): Promise<JumpTarget | undefined> {
    const thread = this.context.focusedWave();
    return thread && jumpTargetOf(this.context, thread, location);
  }

  /** Call this after gdb has been made to change a value, so that watched values are read again. */
  noteChange(): void {
    this.context.noteChange();
  }

  /** With `floats`, it has no owner, and means whatever it means where it is read. */
  async bind(expression: string, floats: boolean): Promise<BoundValue> {
    const { handles } = this;
    const bound = floats ? undefined : await bindExpression(this.context, expression);
    return {
      owner: bound?.owner && { thread: handles.thread(bound.owner.thread), lane: bound.owner.lane },
      read: async (here) => {
        const context = handles.context(here);
        const found = bound
          ? await bound.evaluate(context)
          : { context, value: await context.evaluator.evaluate(expression) };
        return found && this.treeAt(found.context).nodeOf(expression, found.value);
      },
    };
  }

  /** Adds an expression to those that are shown at each stop. */
  addDisplay(request: Parameters<Displays['add']>[1]): Promise<Display> {
    return this.kept.displays.add(this.context, request);
  }

  canShow(display: Display): boolean {
    return this.kept.displays.isInReach(this.context, display);
  }

  /** Undefined where a name that it uses is out of scope. */
  show(display: Display): Promise<string | undefined> {
    return this.kept.displays.text(this.context, display);
  }

  private treeAt(context: Context): ValueTree {
    return new ValueTree(context, (release) => this.kept.releases.push(release));
  }
}
