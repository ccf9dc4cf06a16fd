import { fromLittleEndian } from '../common/bytes.js';
import { hex } from '../common/hex.js';
import { Form } from './constants.js';
import type { Cursor } from './cursor.js';
import { errors } from './errors.js';

export interface Format {
  readonly version: number;
  readonly addressSize: number;
  readonly offsetSize: number;
}

/** An attribute as stored: an index or an offset is not yet followed. */
export type RawValue = number | bigint | string | Buffer;

const FIXED_SIZES = new Map<number, number>(
  Object.entries({
    0: [Form.flagPresent, Form.implicitConst],
    1: [Form.data1, Form.flag, Form.ref1, Form.strx1, Form.addrx1],
    2: [Form.data2, Form.ref2, Form.strx2, Form.addrx2],
    3: [Form.strx3, Form.addrx3],
    4: [Form.data4, Form.ref4, Form.strx4, Form.addrx4],
    8: [Form.data8, Form.ref8, Form.refSig8],
    16: [Form.data16],
  }).flatMap(([size, forms]) => forms.map((form) => [form, Number(size)] as const)),
);

/** Returns undefined for a form whose size depends on its value. */
export function sizeOfForm(form: number, format: Format): number | undefined {
  switch (form) {
    case Form.addr:
      return format.addressSize;
    case Form.strp:
    case Form.lineStrp:
    case Form.secOffset:
    case Form.refAddr:
      return format.offsetSize;
    default:
      return FIXED_SIZES.get(form);
  }
}

export function readForm(cursor: Cursor, form: number, format: Format): RawValue {
  switch (form) {
    case Form.flagPresent:
      return 1;
    case Form.data8:
    case Form.data16:
      return fromLittleEndian(cursor.bytes(form === Form.data8 ? 8 : 16));
    case Form.sdata:
    case Form.udata:
      return cursor.bigLeb(form === Form.sdata);
    case Form.refUdata:
    case Form.strx:
    case Form.addrx:
    case Form.loclistx:
    case Form.rnglistx:
      return cursor.uleb();
    case Form.string:
      return cursor.string();
    case Form.block:
    case Form.exprloc:
      return cursor.bytes(cursor.uleb());
    case Form.block1:
      return cursor.bytes(cursor.byte());
    case Form.block2:
      return cursor.bytes(cursor.unsigned(2));
    case Form.block4:
      return cursor.bytes(cursor.unsigned(4));
  }
  const size = sizeOfForm(form, format);
  if (size === undefined) throw errors.unsupported(`form ${hex(form)}`);
  return cursor.unsigned(size);
}
