/** Atomic instructions. Their names are brought to one spelling: an operation and a type. */
import type { AtomicUpdate } from '../ir/effects.js';
import { int } from '../ir/integer.js';
import { FIRST_TEMPORARY_ROW, vector } from '../ir/state.js';
import { type AccessAddress, atM0, placeOf, twoPlacesOf } from './addresses.js';
import { atomicUpdate } from './atomic-updates.js';
import { inFirstLane } from './cross-lane.js';
import type { Meaning, Operation } from './operation.js';
import { registerOf, Unsupported } from './sources.js';

const SPARE_ROW = FIRST_TEMPORARY_ROW;
const TYPED_NAME = /^(?:ds|(?:flat|global|buffer)_atomic)_(\w+?)(?:_num)?(?:_rtn)?_([biuf]32|[biuf]64|b?f16)$/;

/** Before gfx11 a letter in front gives the type, and `_x2` doubles it. */
const OLD_NAME = /^(?:flat|global|buffer)_atomic_(?:([suf])(min|max|cmpswap)|([a-z]+))(_x2)?$/;
const TWO_EXCHANGES = /^ds_(?:wrxchg2(st64)?|storexchg_2addr(_stride64)?)_rtn_(b32|b64)$/;

const SYNONYMS: Readonly<Record<string, string>> = {
  wrxchg: 'swap',
  storexchg: 'swap',
  cmpst: 'cmpswap',
  cmpstore: 'cmpswap',
  csub: 'sub_clamp',
};

function send(
  op: Operation,
  place: AccessAddress,
  update: AtomicUpdate,
  row: number,
  secondRow: number,
  resultRow: number,
): void {
  op.endPhase({
    kind: 'access',
    ...place,
    transfer: { kind: 'atomic', bytes: update.words * 4, update, row, secondRow, resultRow },
  });
}

function single(spelling: string, type: string): Meaning | undefined {
  const update = atomicUpdate(SYNONYMS[spelling] ?? spelling, type);
  if (!update) return undefined;
  return (op) => {
    const { data0, data1, dst } = op.operands;
    const first = registerOf(data0);
    const second = data1 ? registerOf(data1) : spelling === 'cmpswap' ? first + update.words : first;
    const [row, secondRow] = spelling === 'cmpst' ? [second, first] : [first, second];
    send(op, placeOf(op), update, row, secondRow, dst ? registerOf(dst) : SPARE_ROW);
  };
}

function twoExchanges(strided: boolean, type: string): Meaning | undefined {
  const update = atomicUpdate('swap', type);
  if (!update) return undefined;
  return (op) => {
    const rows = [op.operands.data0, op.operands.data1].map(registerOf);
    for (const [position, place] of twoPlacesOf(op, update.words * (strided ? 256 : 4)).entries()) {
      send(op, place, update, rows[position], rows[position], SPARE_ROW + position * update.words);
    }
    op.setWords([0, 1, 2, 3].map((word) => vector(SPARE_ROW + word)));
  };
}

/** Counts the active lanes into or out of a counter. All of them get its old value, which the first lane sees. */
function countLanes(operation: string): Meaning {
  return (op) => {
    const update = atomicUpdate(operation, 'u32');
    if (!update || op.modifiers.gds) throw new Unsupported();
    op.setRow(SPARE_ROW, int(1));
    send(op, atM0(op), update, SPARE_ROW, SPARE_ROW, SPARE_ROW + 1);
    op.setWord(inFirstLane(op, { kind: 'vector', index: SPARE_ROW + 1, dwords: 1 }));
  };
}

export function atomic(name: string): Meaning | undefined {
  if (name === 'ds_append' || name === 'ds_consume') return countLanes(name === 'ds_append' ? 'add' : 'sub');
  const pair = TWO_EXCHANGES.exec(name);
  if (pair) return twoExchanges((pair[1] ?? pair[2]) !== undefined, pair[3]);
  const typed = TYPED_NAME.exec(name);
  if (typed) return single(typed[1], typed[2]);
  const old = OLD_NAME.exec(name);
  return old ? single(old[2] ?? old[3], `${old[1] === 's' ? 'i' : (old[1] ?? 'u')}${old[4] ? 64 : 32}`) : undefined;
}
