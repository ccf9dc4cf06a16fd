/** Makes the context of any focus. */

import type { Device } from '../gpu/contract.js';
import type { Frame } from '../source/frames/model.js';
import type { ProgramSymbols } from '../source/symbols/model.js';
import type { Address } from '../source/values/model.js';
import type { Context, Contexts } from './context.js';
import { signalNumber } from './control/signals.js';
import { errors } from './errors.js';
import type { Recent } from './events.js';
import { breakpointsOf } from './events.js';
import { EvaluatorMemory, FocusEvaluator } from './expressions/index.js';
import type { Evaluator } from './expressions/model.js';
import type { HostSlot } from './host/slot.js';
import type { HostView } from './host/view.js';
import type { Inferior } from './inferior.js';
import type { Settings } from './settings.js';
import type { SessionState } from './state.js';
import type { Focus, WaveThread } from './threads.js';

interface Needs extends Pick<SessionState, 'settings' | 'events' | 'recent' | 'list'> {
  readonly hosts: HostSlot;
  /** These two are made later, and are used only once an expression runs. */
  readonly control: Pick<Context, 'runCall'>;
  readonly breakpoints: { noteChange(inferior: Inferior): void };
}

export function createContexts(needs: Needs): Contexts {
  const memory = new EvaluatorMemory();
  return {
    at: (focus) => new FocusContext(needs, memory, focus, false),
    atPaused: (focus) => new FocusContext(needs, memory, focus, true),
  };
}

class FocusContext implements Context {
  readonly inferior: Inferior;
  readonly settings: Settings;
  readonly evaluator: Evaluator;

  constructor(
    private readonly needs: Needs,
    private readonly memory: EvaluatorMemory,
    readonly focus: Focus,
    private readonly isPaused: boolean,
  ) {
    this.inferior = focus.inferior;
    this.settings = needs.settings;
    this.evaluator = new FocusEvaluator(this, memory);
  }

  get symbols(): ProgramSymbols {
    return this.inferior.symbols;
  }

  get device(): Device | undefined {
    return this.inferior.device;
  }

  get lastSource(): Recent['source'] {
    return this.needs.recent.source;
  }

  get host(): HostView | undefined {
    return this.needs.hosts.current?.at(this.focus);
  }

  requireHost(): HostView {
    return this.needs.hosts.require().at(this.focus);
  }

  focusedWave(): WaveThread | undefined {
    const { thread } = this.focus;
    if (thread?.kind !== 'wave') return undefined;
    const state = this.isPaused ? 'stopped' : thread.state;
    if (state === 'running') throw errors.threadRunning();
    if (state === 'exited') throw errors.threadExited();
    return thread;
  }

  focusedFrame(): Frame | undefined {
    const frames = this.focusedWave()?.frames(this.focus.lane);
    return frames?.[this.focus.frame] ?? frames?.at(-1);
  }

  at(focus: Focus): Context {
    return new FocusContext(this.needs, this.memory, focus, false);
  }

  variable(name: string): number | undefined {
    const { thread } = this.focus;
    const { stop, exit } = this.needs.recent;
    const dispatch = thread?.kind === 'wave' ? thread.wave.dispatch : undefined;
    const variables: Record<string, number | undefined> = {
      _thread: thread?.localNumber ?? 0,
      _gthread: thread?.number ?? 0,
      _inferior: this.inferior.number,
      _agent: dispatch?.agentId ?? 0,
      _queue: dispatch?.queueId ?? 0,
      _dispatch: dispatch?.id ?? 0,
      bpnum: this.needs.list.nextNumber - 1 || undefined,
      _hit_bpnum: stop && breakpointsOf(stop.reason)[0]?.number,
      _exitcode: exit?.code,
      _exitsignal: exit?.signal === undefined ? undefined : signalNumber(exit.signal),
    };
    return Object.hasOwn(variables, name) ? variables[name] : undefined;
  }

  runCall(thread: WaveThread): Promise<void> {
    return this.needs.control.runCall(thread);
  }

  noteChange(): void {
    this.needs.breakpoints.noteChange(this.inferior);
  }

  noteWrite(address: Address, size: number): void {
    this.needs.events.emit('written', this.focus, address, size);
  }
}
