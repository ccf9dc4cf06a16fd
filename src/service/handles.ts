/** Makes the objects that front ends hold out of the session's own, and turns them back. */

import { cached, lazy } from '../common/collections.js';
import type { Fault as OwnFault } from '../gpu/contract.js';
import type { Context } from '../session/context.js';
import { signalOf } from '../session/control/signals.js';
import { errors } from '../session/errors.js';
import type { NamedText } from '../session/expressions/model.js';
import { tritonVariables, tritonVariableValue } from '../session/expressions/python/variables.js';
import { describeFault, summarizeFault } from '../session/fault-report.js';
import type { HostView } from '../session/host/view.js';
import type { Inferior as OwnInferior } from '../session/inferior.js';
import { LaneGrouper } from '../session/inspection/lane-groups.js';
import type { Session } from '../session/session.js';
import { laneTargetId, waveNameOf, waveTargetId } from '../session/target-ids.js';
import type {
  HostThread,
  Focus as OwnFocus,
  Thread as OwnThread,
  ThreadState,
  WaveThread,
} from '../session/threads.js';
import { focusOn } from '../session/threads.js';
import type { Frame as OwnFrame, Variable as OwnVariable } from '../source/frames/model.js';
import { activeLanes, laneState, lanesOf } from '../source/lanes.js';
import { isOpaque } from '../source/tensors/c-values.js';
import { plainType } from '../source/values/hip-types.js';
import { asSmallFloats } from '../source/values/small-floats.js';
import { typeName } from '../source/values/type-names.js';
import { asArray, asRecord } from '../source/values/types.js';
import { Inferior } from './inferior.js';
import type { Fault, Focus, Frame, Thread, Variable, Wave, WaveFrame } from './model.js';

export class Handles {
  private readonly handles = new WeakMap<object, Inferior | Thread>();
  private readonly owners = new WeakMap<object, OwnInferior | OwnThread>();

  constructor(readonly session: Session) {}

  inferior(own: OwnInferior): Inferior {
    return this.handleOf(own, () => new Inferior(this.session, own));
  }

  thread(own: OwnThread): Thread {
    return this.handleOf<Thread>(own, () =>
      own.kind === 'wave' ? new WaveHandle(this, own) : new HostThreadHandle(this, own),
    );
  }

  focus({ inferior, thread, lane, frame }: OwnFocus): Focus {
    return { inferior: this.inferior(inferior), thread: thread && this.thread(thread), lane, frame };
  }

  ownInferior(inferior: Inferior): OwnInferior {
    return this.owners.get(inferior) as OwnInferior;
  }

  ownThread(thread: Thread): OwnThread {
    return this.owners.get(thread) as OwnThread;
  }

  ownFocus({ inferior, thread, lane, frame }: Focus): OwnFocus {
    return { inferior: this.ownInferior(inferior), thread: thread && this.ownThread(thread), lane, frame };
  }

  context(focus: Focus): Context {
    return this.session.contexts.at(this.ownFocus(focus));
  }

  frame(thread: WaveThread, own: OwnFrame): WaveFrame {
    const { evaluator, inferior } = this.session.contexts.atPaused(focusOn(thread));
    const { level, pc, position, depth, function: symbol } = own;
    const declared = (areArguments: boolean): Pick<OwnVariable, 'name' | 'type'>[] => {
      if (!own.triton) return [...(areArguments ? own.scope.parameters() : own.scope.locals())];
      const environment = evaluator.environment(own);
      return tritonVariables(own, areArguments).map((each) => ({
        name: each.name,
        type: tritonVariableValue(each, environment).type,
      }));
    };
    const parameters = (): Variable[] => variablesOf(declared(true), () => evaluator.frameParameters(own));
    const locals = (): Variable[] => variablesOf(declared(false), () => evaluator.frameLocals(own));
    return {
      level,
      pc,
      position,
      depth,
      parameters,
      locals,
      library: position ? undefined : inferior.code.list().find(({ symbols }) => symbols === symbol?.code)?.uri,
      isWaiting: Boolean(own.parked) && level === 0,
      isInlined: symbol?.isInlined ?? false,
      architecture: symbol?.code.processor ?? inferior.device?.target.name,
      // These read debug info, which may be damaged. That must not spoil what needs none.
      get function(): string | undefined {
        return symbol?.name;
      },
      get atLineStart(): boolean {
        return own.atLineStart;
      },
      get instance(): WaveFrame['instance'] {
        const { triton } = own;
        const hasFinished = thread.tritonCode?.markers()?.current(own.wave).kind === 'exit';
        return (
          triton && { id: triton.programId, grid: triton.grid, hasFinished, launchStack: triton.launch?.stack ?? [] }
        );
      },
      get base(): number {
        return own.base;
      },
      get hasDebugInfo(): boolean {
        return symbol?.type !== undefined || own.triton !== undefined;
      },
      argumentSummaries: () => evaluator.frameArguments(own),
      variables: async () => [...parameters(), ...locals()],
    };
  }

  private handleOf<Handle extends Inferior | Thread>(own: OwnInferior | OwnThread, make: () => Handle): Handle {
    return cached(this.handles, own, () => {
      const handle = make();
      this.owners.set(handle, own);
      return handle;
    }) as Handle;
  }
}

export function faultOf(thread: WaveThread, fault: OwnFault): Fault {
  const { inferior, wave } = thread;
  return {
    signal: signalOf(fault),
    summary: () => inferior.client && summarizeFault(inferior.client, wave, fault),
    report: () =>
      inferior.client && {
        text: describeFault(inferior.client, wave, fault),
        position: new LaneGrouper(inferior.code.loaded).groupsOf(thread)[0]?.position,
      },
  };
}

function variablesOf(variables: readonly Pick<OwnVariable, 'name' | 'type'>[], read: () => NamedText[]): Variable[] {
  const texts = lazy(read);
  return variables.map(({ name, type }, index) => ({
    name,
    type: typeName(type),
    isSimple: !asArray(type) && (!asRecord(plainType(type)) || asSmallFloats(type) !== undefined || isOpaque(type)),
    get value(): string {
      return texts()[index].value;
    },
  }));
}

abstract class ThreadHandle<Own extends OwnThread> {
  constructor(
    protected readonly handles: Handles,
    protected readonly own: Own,
  ) {}

  get number(): number {
    return this.own.number;
  }

  get localNumber(): number {
    return this.own.localNumber;
  }

  get id(): string {
    return this.handles.session.threads.idOf(this.own);
  }

  get inferior(): Inferior {
    return this.handles.inferior(this.own.inferior);
  }

  get state(): ThreadState {
    return this.own.state;
  }

  focus(frame = 0, lane?: number): Focus {
    return this.handles.focus(focusOn(this.own, frame, lane));
  }
}

class HostThreadHandle extends ThreadHandle<HostThread> implements Thread {
  selectLane(lane: number): void {
    throw errors.unknownLane(lane);
  }

  async stack(from: number, to: number): Promise<Frame[]> {
    return (await this.hostAt(0).frames(from, to)).map((frame) => ({
      ...frame,
      variables: async () =>
        (await this.hostAt(frame.level).variables(true)).map(({ name, type, value = `${type} {...}` }) => ({
          name,
          value,
        })),
    }));
  }

  depth(most: number): Promise<number> {
    return this.hostAt(0).depth(most);
  }

  private hostAt(frame: number): HostView {
    return this.handles.session.hosts.require().at(focusOn(this.own, frame));
  }
}

class WaveHandle extends ThreadHandle<WaveThread> implements Thread {
  get lane(): number {
    return this.own.lane;
  }

  get wave(): Wave {
    const { own, handles } = this;
    const { wave } = own;
    return {
      dispatch: wave.dispatch,
      block: wave.groupId,
      index: wave.indexInGroup,
      size: wave.size,
      usedLanes: wave.usedLanes,
      isHeld: own.stoppedAlone,
      fault: own.fault && faultOf(own, own.fault),
      get isTriton(): boolean {
        return own.tritonCode !== undefined;
      },
      get targetId(): string {
        return waveTargetId(wave);
      },
      get name(): string {
        return waveNameOf(own);
      },
      sharesBlockWith: (other) => other?.dispatch.id === wave.dispatch.id && `${other.block}` === `${wave.groupId}`,
      rename(name): void {
        own.name = name;
      },
      laneState: (lane) => laneState(wave, lane),
      laneTargetId: (lane) => laneTargetId(wave, lane),
      workItem: (lane) => wave.workItemId(lane),
      frames: (lane) => own.frames(lane).map((frame) => handles.frame(own, frame)),
      ownFrame(): WaveFrame {
        const active = lanesOf(activeLanes(wave));
        return handles.frame(own, own.frames(active.includes(own.lane) ? own.lane : (active[0] ?? own.lane), true)[0]);
      },
    };
  }

  selectLane(lane: number): void {
    this.own.selectLane(lane);
  }

  async stack(from: number, to: number): Promise<Frame[]> {
    return this.wave.frames().slice(from, to);
  }

  async depth(most: number, lane?: number): Promise<number> {
    return Math.min(this.own.frames(lane).length, most);
  }
}
