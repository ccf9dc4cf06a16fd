/** Loads and stores of every kind of memory. The words of an instruction's name say what it moves. */
import { type Int, int } from '../ir/integer.js';
import { Long, long } from '../ir/long.js';
import { FIRST_TEMPORARY_ROW, scalar, TEMPORARY_SCALAR, vector } from '../ir/state.js';
import {
  type AccessAddress,
  atM0,
  consecutiveWords,
  placeOf,
  scalarAddressOf,
  scalarOffsetOf,
  twoPlacesOf,
} from './addresses.js';
import type { Meaning, Operation } from './operation.js';
import { registerOf } from './sources.js';

const SPARE_ROW = FIRST_TEMPORARY_ROW;
const DEVICE_SCOPE = 2;
const NAME = /^(s|s_buffer|ds|flat|global|scratch|buffer)_(load|read|store|write)(2|2st64)?_(.+)$/;
const FLAGS = ['d16', 'hi', 'addtid', 'lds', '2addr', 'stride64'];
const SIZES: readonly [RegExp, (count: number) => number][] = [
  [/^[us]?byte$/, () => 1],
  [/^[us]?short$/, () => 2],
  [/^dword(?:x(\d+))?$/, (count) => 4 * (count || 1)],
  [/^[biu](\d+)$/, (count) => count / 8],
];

interface Move {
  readonly bytes: number;
  readonly signed: boolean;
  readonly flags: ReadonlySet<string>;
}

function parseMove(words: readonly string[]): Move | undefined {
  const [size, ...unknown] = words.filter((word) => !FLAGS.includes(word));
  const [pattern, bytesOf] = SIZES.find(([candidate]) => candidate.test(size)) ?? [];
  if (!pattern || !bytesOf || unknown.length > 0) return undefined;
  return {
    bytes: bytesOf(Number(pattern.exec(size)?.[1])),
    signed: /^(sbyte|sshort|i\d)/.test(size),
    flags: new Set(words),
  };
}

function placesOf(op: Operation, { bytes, flags }: Move): AccessAddress[] {
  if (flags.has('2addr')) return twoPlacesOf(op, flags.has('stride64') ? bytes * 64 : bytes);
  if (!flags.has('addtid')) return [placeOf(op)];
  return [{ ...(op.instruction.encoding === 'ds' ? atM0(op) : placeOf(op)), offset: consecutiveWords(op) }];
}

/**
 * Between a sequentially consistent store and load, LLVM puts only a wait for the store, and ordinary code is full of
 * waits. What marks the pair is the load's scope: `glc`, or `sc1` on gfx942, or `scope` from gfx12 on.
 */
function isCoherent({ modifiers: { glc, sc1, scope = 0 } }: Operation): boolean {
  return Boolean(glc || sc1) || scope >= DEVICE_SCOPE;
}

function load(op: Operation, move: Move): void {
  const { bytes, signed, flags } = move;
  const places = placesOf(op, move);
  const words = Math.ceil(bytes / 4);
  const loadInto = (row: number): void => {
    for (const [position, place] of places.entries()) {
      const transfer = { kind: 'load', bytes, signed, row: row + position * words } as const;
      op.endPhase({ kind: 'access', ...place, transfer, coherent: isCoherent(op) });
    }
  };
  if (flags.has('lds') || op.modifiers.lds) {
    loadInto(SPARE_ROW);
    op.endPhase({
      kind: 'access',
      ...atM0(op),
      // A lane that loads three words skips the fourth.
      offset: consecutiveWords(op, words === 3 ? 4 : words),
      transfer: { kind: 'store', bytes: 4 * words, row: SPARE_ROW },
    });
    return;
  }
  const row = registerOf(op.operands.dst);
  const addressRow = places[0].offset?.row ?? -1;
  if (flags.has('d16')) {
    loadInto(SPARE_ROW);
    op.setRow(row, vector(row).withField(flags.has('hi') ? 16 : 0, 16, vector(SPARE_ROW)));
  } else if (places.length === 2 && addressRow >= row && addressRow < row + words) {
    loadInto(SPARE_ROW);
    op.setWords(Array.from({ length: 2 * words }, (_, word) => vector(SPARE_ROW + word)));
  } else {
    loadInto(row);
  }
}

function store(op: Operation, move: Move): void {
  const { bytes, flags } = move;
  for (const [position, place] of placesOf(op, move).entries()) {
    const row = registerOf(position === 0 ? op.operands.data0 : op.operands.data1);
    if (flags.has('hi')) op.setRow(SPARE_ROW, vector(row).shr(16));
    op.endPhase({
      kind: 'access',
      ...place,
      transfer: { kind: 'store', bytes, row: flags.has('hi') ? SPARE_ROW : row },
    });
  }
}

function extended(value: Int, { bytes, signed }: Move): Int {
  const bits = Math.min(bytes, 4) * 8;
  return signed ? value.signedField(0, bits) : value.field(0, bits);
}

/** The low bits of the address are ignored. */
function loadScalars(op: Operation, address: Long, bytes: number, register: number): void {
  op.endPhase({ kind: 'scalarLoad', address: address.and(-Math.min(bytes, 4)), bytes, register });
}

function scalarLoad(op: Operation, move: Move): void {
  const register = registerOf(op.operands.dst);
  loadScalars(op, scalarAddressOf(op), move.bytes, register);
  if (move.bytes < 4) op.setWord(extended(scalar(register), move));
}

/** A word beyond the buffer's end is zero. The instruction's own address stands in for it, as that can be read. */
function scalarBufferLoad(op: Operation, move: Move): void {
  const [low, high, records] = [0, 1, 2].map((word) => scalar(registerOf(op.operands.sbase) + word));
  const size = records.mul(high.field(16, 14).maxU(1));
  const values = Array.from({ length: Math.ceil(move.bytes / 4) }, (_, word) => {
    const offset = scalarOffsetOf(op).add((op.modifiers.offset ?? 0) + word * 4);
    const address = new Long(low, high.and(0xffff)).add(Long.unsigned(offset));
    loadScalars(op, offset.ltU(size).select(address, long(op.pc)), Math.min(move.bytes, 4), TEMPORARY_SCALAR + word);
    return offset.ltU(size).select(extended(scalar(TEMPORARY_SCALAR + word), move), int(0));
  });
  op.setWords(values);
}

export function loadOrStore(name: string): Meaning | undefined {
  const [, unit, verb, pair, rest] = NAME.exec(name) ?? [];
  const move =
    rest && parseMove([...rest.split('_'), ...(pair ? ['2addr'] : []), ...(pair === '2st64' ? ['stride64'] : [])]);
  if (!move) return undefined;
  const loads = verb === 'load' || verb === 'read';
  if (unit === 's' || unit === 's_buffer')
    return loads ? (op) => (unit === 's' ? scalarLoad : scalarBufferLoad)(op, move) : undefined;
  if (loads) return (op) => load(op, move);
  return move.flags.has('lds') ? undefined : (op) => store(op, move);
}
