/** A wave's registers under the names that users type. */
import { fromLittleEndian, toLittleEndian } from '../../common/bytes.js';
import type { Type } from '../../dwarf/types.js';
import type { Wave } from '../../gpu/contract.js';
import { FIRST_ACCUMULATOR, FRAME_POINTER, Scalar, STACK_POINTER } from '../../isa/registers.js';
import type { Target } from '../../isa/targets.js';
import { frameScalar } from '../../source/frames/index.js';
import type { Activation, Frame } from '../../source/frames/model.js';
import type { Store, Value } from '../../source/values/model.js';
import { arrayOf, byteSize, pointerTo, sizedInteger, UNKNOWN_FUNCTION } from '../../source/values/types.js';
import { expressionErrors } from './errors.js';
import { type Register, statusRegisters } from './status-registers.js';

export type { Register };

export const REGISTER_GROUPS = ['general', 'vector', 'scalar', 'system'] as const;

const INT32 = sizedInteger(4, true);
const UINT32 = sizedInteger(4, false);
const UINT64 = sizedInteger(8, false);

function scalar(name: string, index: number, type: Type, groups?: Register['groups']): Register {
  return {
    name,
    type,
    groups,
    storage: Array.from({ length: byteSize(type) / 4 }, (_, word) => ({ bank: 'scalar', index: index + word })),
    read(wave, word, caller): number | undefined {
      if (caller) return frameScalar(caller, index + word);
      return wave.isStale?.('scalar', index + word) ? undefined : wave.scalar(index + word);
    },
    write: (wave, word, value) => wave.setScalar(index + word, value),
  };
}

function withHalves(name: string, index: number, type: Type, groups: Register['groups']): Register[] {
  return [
    scalar(name, index, type, groups),
    scalar(`${name}_lo`, index, UINT32),
    scalar(`${name}_hi`, index + 1, UINT32),
  ];
}

function vector(name: string, index: number, lanes: number): Register {
  return {
    name,
    type: { ...arrayOf(INT32, lanes), vectorSize: lanes * 4 },
    groups: ['general', 'vector'],
    storage: [{ bank: 'vector', index }],
    read: (wave, lane, caller) => (caller || wave.isStale?.('vector', index) ? undefined : wave.vector(index, lane)),
    write: (wave, lane, value) => wave.setVector(index, lane, value),
  };
}

const PC: Register = {
  name: 'pc',
  type: pointerTo(UNKNOWN_FUNCTION),
  groups: ['general'],
  read: (wave, word) => Math.floor(wave.pc / 2 ** (32 * word)) >>> 0,
};

type WaveShape = Pick<Wave, 'registerCounts' | 'size'>;

export const LARGEST_WAVE: WaveShape = { size: 64, registerCounts: { scalar: 102, vector: 256, accumulator: 0 } };

function listRegisters({ registerCounts, size }: WaveShape, target: Target | undefined): Register[] {
  const numbered = (count: number, make: (index: number) => Register): Register[] =>
    Array.from({ length: count }, (_, index) => make(index));
  const mask = size === 64 ? UINT64 : UINT32;
  const { hasXnackMask = true, hasArchitectedScratch = false } = target ?? {};
  return [
    ...numbered(registerCounts.vector, (index) => vector(`v${index}`, index, size)),
    ...numbered(registerCounts.accumulator, (index) => vector(`a${index}`, FIRST_ACCUMULATOR + index, size)),
    ...numbered(registerCounts.scalar, (index) => scalar(`s${index}`, index, INT32, ['general', 'scalar'])),
    scalar('m0', Scalar.m0, UINT32, ['general']),
    PC,
    ...withHalves('exec', Scalar.execLo, mask, ['general']),
    ...withHalves('vcc', Scalar.vccLo, mask, ['general']),
    ...statusRegisters(target),
    ...(hasArchitectedScratch ? [] : withHalves('flat_scratch', Scalar.flatScratchLo, UINT64, ['system'])),
    ...(hasXnackMask ? withHalves('xnack_mask', Scalar.xnackMaskLo, UINT64, ['system']) : []),
    ...numbered(16, (index) => scalar(`ttmp${index}`, Scalar.ttmp0 + index, UINT32, ['system'])),
    scalar('scc', Scalar.scc, UINT32),
    scalar('sp', STACK_POINTER, INT32),
    scalar('fp', FRAME_POINTER, INT32),
  ];
}

const layouts = new Map<string, ReadonlyMap<string, Register>>();

/** The registers that a wave has, by name, in the order of `info registers`. */
export function registersOf(wave: WaveShape, target: Target | undefined): ReadonlyMap<string, Register> {
  const { scalar: scalars, vector: vectors, accumulator } = wave.registerCounts;
  const key = `${target?.name} ${wave.size} ${scalars} ${vectors} ${accumulator}`;
  const layout = layouts.get(key) ?? new Map(listRegisters(wave, target).map((each) => [each.name, each]));
  layouts.set(key, layout);
  return layout;
}

/** The frame, if it waits for a call to return. A lane that is switched off still shows the wave's registers. */
function asCaller(activation: Activation | Frame): Frame | undefined {
  if (!('pc' in activation) || activation.depth >= activation.wave.depth) return undefined;
  return activation.parked && activation.level === 0 ? undefined : activation;
}

/** What a listing shows for a register whose value has no contents. */
export function absenceOf({ unavailable }: Value): string {
  return unavailable ? '<unavailable>' : '<not saved>';
}

export function registerValue(
  register: Register,
  activation: Activation | Frame,
  onWrite: (warning?: string) => void,
  store?: Store,
): Value {
  const { wave } = activation;
  const { type } = register;
  const caller = asCaller(activation);
  const words = Array.from({ length: byteSize(type) / 4 }, (_, word) => register.read(wave, word, caller));
  if (words.includes(undefined)) return { type, place: { kind: 'optimized_out' } };
  const isFramePc = register === PC && 'pc' in activation;
  const bytes = isFramePc
    ? toLittleEndian(BigInt(activation.pc), 8)
    : new Uint8Array(Uint32Array.from(words as number[]).buffer);
  const write = (part: Uint8Array, offset: number): void => {
    if (caller) throw expressionErrors.outerFrameRegister();
    const changed = Uint8Array.from(bytes);
    changed.set(part, offset);
    if (register === PC) wave.pc = Number(fromLittleEndian(changed));
    else if (!register.write) throw expressionErrors.readOnlyRegister(register.name);
    const touched = new Uint32Array(changed.buffer);
    const warning = register.warningFor?.(wave, touched[0]);
    for (let word = offset >> 2; word * 4 < offset + part.length; word++)
      register.write?.(store?.editable(wave) ?? wave, word, touched[word]);
    onWrite(warning);
  };
  const place = { kind: 'cell', offset: 0, write } as const;
  return register.isAvailable?.(wave) === false
    ? { type, place, unavailable: true }
    : { type, contents: { bytes }, place };
}
