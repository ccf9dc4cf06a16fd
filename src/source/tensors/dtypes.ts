/** Triton's types of elements: their names, their bits, and what each does to a number that it is given. */

import { cached, lazy } from '../../common/collections.js';
import type { Type } from '../../dwarf/types.js';
import { floatLayout, floatOf, integerAsFloat, sixteenBits } from '../values/scalars.js';
import { smallFloatOf } from '../values/small-floats.js';
import * as types from '../values/types.js';
import type { Dtype, Element } from './model.js';

type Access = Pick<Dtype, 'get' | 'set'>;

function integer(bits: 8 | 16 | 32 | 64, isSigned: boolean): Dtype {
  const size = bits / 8;
  const sign = isSigned ? 'Int' : 'Uint';
  const name = `${sign.toLowerCase()}${bits}`;
  const common = { name, kind: 'int', size, bits, isSigned, type: types.sizedInteger(size, isSigned) } as const;
  if (bits === 64) {
    const get = `getBig${sign}64` as const;
    return {
      ...common,
      get: (view, at) => view[get](at, true),
      set: (view, at, value) => view.setBigUint64(at, BigInt(value), true),
    };
  }
  const [get, set] = [`get${sign}${bits}`, `set${sign}${bits}`] as const;
  return {
    ...common,
    get: (view, at) => BigInt(view[get](at, true)),
    set: (view, at, value) => view[set](at, Number(BigInt.asUintN(32, BigInt(value))), true),
  };
}

function float(name: string, type: Type, access: Access): Dtype {
  const size = types.byteSize(type);
  return { name, kind: 'float', size, bits: 8 * size, isSigned: true, type, ...access };
}

function float16(name: string, type: Type): Dtype {
  const layout = floatLayout(type);
  const values = lazy(() =>
    Float32Array.from({ length: 1 << 16 }, (_, bits) => floatOf(Uint8Array.of(bits, bits >> 8), type)),
  );
  return float(name, type, {
    get: (view, at) => values()[view.getUint16(at, true)],
    set: (view, at, value) => view.setUint16(at, sixteenBits(Number(value), layout), true),
  });
}

/** As Triton's conversions do, this saturates at the largest finite value. */
function float8(name: string, exponentBits: number, isFnuz: boolean): Dtype {
  const fractionBits = 7 - exponentBits;
  const values = Array.from({ length: 256 }, (_, bits) => smallFloatOf(bits, exponentBits, fractionBits, isFnuz));
  const largest = values.slice(0, 128).findLastIndex(Number.isFinite);
  const bitsOf = (value: number): number => {
    if (Number.isNaN(value)) return isFnuz ? 0x80 : 0x7f;
    const size = Math.abs(value);
    let bits = 0;
    for (let step = 64; step > 0; step >>= 1) if (bits + step <= largest && values[bits + step] <= size) bits += step;
    const middle = (values[bits] + values[bits + 1]) / 2;
    if (bits < largest && (size > middle || (size === middle && bits % 2 === 1))) bits++;
    const isNegative = value < 0 || Object.is(value, -0);
    return isNegative && !(isFnuz && bits === 0) ? bits | 0x80 : bits;
  };
  const hipName = `__hip_fp8_e${exponentBits}m${fractionBits}${isFnuz ? '_fnuz' : ''}`;
  return float(name, types.recordOf(hipName, ['__x'], types.UNSIGNED_CHAR), {
    get: (view, at) => values[view.getUint8(at)],
    set: (view, at, value) => view.setUint8(at, bitsOf(Number(value))),
  });
}

export const INT1: Dtype = {
  name: 'int1',
  kind: 'bool',
  size: 1,
  bits: 1,
  isSigned: false,
  type: types.BOOL,
  get: (view, at) => (view.getUint8(at) ? 1n : 0n),
  set: (view, at, value) => view.setUint8(at, Number(BigInt(value) & 1n)),
};
export const INT32 = integer(32, true);
export const UINT32 = integer(32, false);
export const INT64 = integer(64, true);
export const UINT64 = integer(64, false);
export const FLOAT16 = float16('float16', types.HALF);
export const BFLOAT16 = float16('bfloat16', types.BFLOAT16);
export const FLOAT32 = float('float32', types.FLOAT, {
  get: (view, at) => view.getFloat32(at, true),
  set: (view, at, value) => view.setFloat32(at, Number(value), true),
});
export const FLOAT64 = float('float64', types.DOUBLE, {
  get: (view, at) => view.getFloat64(at, true),
  set: (view, at, value) => view.setFloat64(at, Number(value), true),
});

/** Each has its names in a kernel's signature, and in PyTorch. */
const ALIASES: readonly (readonly [Dtype, string])[] = [
  [INT1, 'u1 i1 bool'],
  [integer(8, true), 'i8'],
  [integer(8, false), 'u8'],
  [integer(16, true), 'i16'],
  [integer(16, false), 'u16'],
  [INT32, 'i32'],
  [UINT32, 'u32'],
  [INT64, 'i64 long'],
  [UINT64, 'u64'],
  [FLOAT16, 'fp16 half'],
  [BFLOAT16, 'bf16'],
  [FLOAT32, 'fp32'],
  [FLOAT64, 'fp64 double'],
  [float8('float8e4nv', 4, false), 'fp8e4nv float8_e4m3fn'],
  [float8('float8e4b8', 4, true), 'fp8e4b8 float8_e4m3fnuz'],
  [float8('float8e5', 5, false), 'fp8e5 float8_e5m2'],
  [float8('float8e5b16', 5, true), 'fp8e5b16 float8_e5m2fnuz'],
];

export const DTYPES: readonly Dtype[] = ALIASES.map(([dtype]) => dtype);

const BY_NAME = new Map(
  ALIASES.flatMap(([dtype, aliases]) => [dtype.name, ...aliases.split(' ')].map((name) => [name, dtype] as const)),
);

const pointers = new Map<Dtype, Dtype>();

/** There is one object for each type, so types can be compared with `===`. */
export function pointerTo(target: Dtype): Dtype {
  return cached(pointers, target, () => ({
    ...UINT64,
    name: `pointer<${target.name}>`,
    kind: 'pointer',
    target,
    type: types.pointerTo(target.type),
  }));
}

/** A signature spells a pointer as `*fp32`, or as `*kfp32` if it is `tl.const`. */
export function dtypeNamed(name: string): Dtype | undefined {
  const [, inSignature, inSource] = /^(?:\*k?(.+)|(?:const_)?pointer<(.+)>)$/.exec(name) ?? [];
  const targetName = inSignature ?? inSource;
  if (targetName === undefined) return BY_NAME.get(name);
  const target = dtypeNamed(targetName);
  return target && pointerTo(target);
}

export function isIntegral({ kind }: Dtype): boolean {
  return kind === 'int' || kind === 'bool';
}

export function rangeOf({ bits, isSigned }: Dtype): [least: bigint, most: bigint] {
  const count = 1n << BigInt(bits);
  return isSigned ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
}

export function isTrue(element: Element): boolean {
  return element !== 0 && element !== 0n;
}

/** What a cast gives, ready for `to.set`. A float that an integer cannot hold saturates, as on the GPU. */
export function castElement(element: Element, to: Dtype): Element {
  if (to.kind === 'bool') return isTrue(element) ? 1n : 0n;
  if (to.kind === 'float') {
    if (typeof element === 'number') return element;
    const number = Number(element);
    return Number.isSafeInteger(number) ? number : integerAsFloat(element, to.type);
  }
  if (typeof element === 'bigint') return element;
  if (Number.isNaN(element)) return 0n;
  const [least, most] = rangeOf(to.bits >= 32 ? to : INT32);
  return element <= least ? least : element >= most ? most : BigInt(Math.trunc(element));
}
