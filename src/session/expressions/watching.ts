/** An expression that is evaluated again and again, with a note of what it read each time. */
import { createHash } from 'node:crypto';
import { cached, lazy } from '../../common/collections.js';
import { UserError } from '../../common/user-error.js';
import type { RegisterName, Wave } from '../../gpu/contract.js';
import { framesOf } from '../../source/frames/index.js';
import type { Activation, Frame, Location, Variable } from '../../source/frames/model.js';
import { readThrough } from '../../source/tensors/c-values.js';
import { addressOfObject } from '../../source/tensors/pointers.js';
import { UnreadableMemory, valueErrors } from '../../source/values/errors.js';
import { printedText } from '../../source/values/format.js';
import type { Address, Store, Value } from '../../source/values/model.js';
import { resolved } from '../../source/values/pointers.js';
import { sizeOfComplete } from '../../source/values/types.js';
import { addressOf, fetched, referent } from '../../source/values/value.js';
import type { Environment } from './environment.js';
import { expressionErrors } from './errors.js';
import { evaluateNow } from './evaluate.js';
import type { WatchedExpression, WatchedRange, WatchedRegisters, WatchSample } from './model.js';
import { registerNamed } from './names.js';
import { type Node, nodesOf } from './syntax.js';

const WHERE = 'a watched expression';

class Reads {
  readonly ranges: WatchedRange[] = [];
  /** It has read something that neither a range of memory nor a named register stands for. */
  needsSteps = false;
  readsRegisters = false;

  addMemory(address: Address, size: number): void {
    const { space, offset } = resolved(address);
    // The device cannot watch the wave's raw private store, so that is checked step by step, as a register is.
    if (space === 'private_wave' || space === 'generic') this.needsSteps = true;
    else this.ranges.push({ space, start: Number(offset), end: Number(offset) + size });
  }

  addLocation(location: Location, size: number): void {
    if (location.kind === 'memory') this.addMemory({ space: location.space, offset: BigInt(location.address) }, size);
    else if (location.kind !== 'constant') this.needsSteps = true;
  }

  get isEmpty(): boolean {
    return this.ranges.length === 0 && !this.needsSteps && !this.readsRegisters;
  }

  /** `store`, noting here what is read through it. */
  through(store: Store): Store {
    return Object.assign(Object.create(store), {
      readMemory: (address: Address, size: number) => {
        const bytes = store.readMemory(address, size);
        this.addMemory(address, size);
        return bytes;
      },
      readLocation: (location: Location, size: number) => {
        this.addLocation(location, size);
        return store.readLocation(location, size);
      },
    });
  }
}

/** Where a variable of optimized code is now: its place changes with the pc, but a `Variable` holds for one pc. */
function relocated(variable: Variable, frame: Frame, { symbols }: Environment): Location {
  const frames = frame.wave.alive ? framesOf(symbols, frame.wave, frame.lane) : [];
  const now = frames.find((each) => each.depth === frame.depth && each.function === frame.function);
  const visible = now ? [...now.scope.locals(), ...now.scope.parameters()] : [];
  const same = visible.find(
    (each) => each.name === variable.name && each.declaredAt?.line === variable.declaredAt?.line,
  );
  return same?.locate(now) ?? { kind: 'optimized_out' };
}

/** Undefined if one of them has no storage of its own, as `$pc` and `$status` have none. */
function registersNamedIn(root: Node, environment: Environment): RegisterName[] | undefined {
  const named = nodesOf(root).flatMap(
    (node) => (node.kind === 'dollar' && registerNamed(node.name, environment)) || [],
  );
  return named.every(({ storage }) => storage) ? named.flatMap(({ storage = [] }) => storage) : undefined;
}

function watchRegisters(names: readonly RegisterName[], wave: Wave): WatchedRegisters {
  const readers = names.flatMap(({ bank, index }) =>
    bank === 'scalar'
      ? (from: Wave) => from.scalar(index)
      : Array.from({ length: wave.size }, (_, lane) => (from: Wave) => from.vector(index, lane)),
  );
  const values = readers.map((read) => read(wave));
  return { names, differIn: (now) => readers.some((read, at) => read(now) !== values[at]) };
}

/** `environment` must put no limit on the size of a value. */
export function watchExpression(
  text: string,
  root: Node,
  environment: Environment,
  byLocation: boolean,
): WatchedExpression {
  if (nodesOf(root).some((node) => node.kind === 'assignment')) throw expressionErrors.watchesChange();
  const places = new Map<Variable, Location>();
  let frame: Frame | undefined;
  const { place } = environment;
  // As in GDB, a watched register is the wave's own, whichever calls it is in. Variables stay those of the frame.
  const live = place && { ...place, activation: { wave: place.activation.wave, lane: place.activation.lane } };
  const locate = (variable: Variable, given?: Activation): Location => {
    const activation = given === live?.activation ? place?.activation : given;
    const first = cached(places, variable, () => variable.locate(activation));
    if (!variable.livesInFrame || !activation || !('pc' in activation)) return first;
    frame ??= activation as Frame;
    return first.kind === 'memory' ? first : relocated(variable, activation as Frame, environment);
  };
  const fixed = byLocation ? located(root, environment) : undefined;
  const node: Node = fixed ? { kind: 'literal', value: fixed } : root;
  const triton = environment.triton && {
    ...environment.triton,
    variables: environment.triton.variables.map((variable) => ({ ...variable, value: lazy(() => variable.value()) })),
  };

  const read = (reads: Reads): { value: Value; ownFrom: number } => {
    const store = reads.through(environment.store);
    const onRegister = (): void => {
      reads.readsRegisters = true;
    };
    const now = { ...environment, place: live, store, locate, onRegister, triton, warn: () => {} };
    const value = fixed?.python ? readThrough(store, fixed) : referent(store, evaluateNow(node, now, WHERE));
    const ownFrom = reads.ranges.length;
    if (value.place?.kind === 'optimized_out') reads.needsSteps = true;
    return { value: fetched(store, value), ownFrom };
  };

  const names = registersNamedIn(node, environment);
  const sourcesOf = ({ ranges, needsSteps, readsRegisters }: Reads): Pick<WatchSample, 'ranges' | 'registers'> => {
    if (!needsSteps && !readsRegisters) return { ranges };
    return { ranges, registers: !needsSteps && names && place ? watchRegisters(names, place.activation.wave) : 'all' };
  };

  const sample = (): WatchSample => {
    const reads = new Reads();
    try {
      const { value, ownFrom } = read(reads);
      const key = createHash('sha1')
        .update(value.contents?.bytes ?? '')
        .update(value.contents?.missing ?? '')
        .digest('hex');
      const shown = printedText(environment.store, value, environment.settings);
      return { ...sourcesOf(reads), text: shown, key, ownRanges: reads.ranges.slice(ownFrom) };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { ...sourcesOf(reads), text: '<unreadable>', key: '', ownRanges: [] };
    }
  };

  const reads = new Reads();
  try {
    read(reads);
  } catch (error) {
    // As in GDB, `watch *p` may be set while `p` still leads nowhere.
    if (!(error instanceof UnreadableMemory) || reads.isEmpty) throw error;
  }
  if (reads.isEmpty) throw expressionErrors.watchesConstant(text);
  const { ranges, registers } = sourcesOf(reads);
  const needsLane = frame !== undefined || registers !== undefined || ranges.some(({ space }) => space !== 'global');
  return { frame, lane: needsLane ? environment.place?.activation : undefined, sample };
}

function located(root: Node, environment: Environment): Value {
  const value = referent(environment.store, evaluateNow(root, environment, WHERE));
  const object = value.python?.object;
  if (object?.kind === 'tensor' && object.storage.address !== undefined && addressOfObject(object)) return value;
  if (!addressOf(value) || sizeOfComplete(value.type) === 0) throw valueErrors.notInMemory();
  return { type: value.type, place: value.place, bitField: value.bitField };
}
