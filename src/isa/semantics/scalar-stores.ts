/** gfx9's scalar stores and atomics, which only assembly uses. Each is the access of a single lane, active or not. */
import type { Transfer } from '../ir/effects.js';
import { int } from '../ir/integer.js';
import { long } from '../ir/long.js';
import { FIRST_TEMPORARY_ROW, readLane, scalar } from '../ir/state.js';
import { inLanes, scalarAddressOf } from './addresses.js';
import { atomicUpdate } from './atomic-updates.js';
import type { Meaning, Operation } from './operation.js';
import { dwordsOf, registerOf } from './sources.js';

const DATA_ROW = FIRST_TEMPORARY_ROW;
const RESULT_ROW = FIRST_TEMPORARY_ROW + 4;
const ATOMIC_NAME = /^s_atomic_(?:([su])(min|max)|([a-z]+))(_x2)?$/;

function send(op: Operation, transfer: Transfer): void {
  const { data0 } = op.operands;
  for (let word = 0; word < dwordsOf(data0); word++)
    op.setLane(DATA_ROW + word, int(0), scalar(registerOf(data0) + word));
  const lanes = inLanes(op, long(1));
  op.endPhase({ kind: 'access', space: 'global', base: scalarAddressOf(op).and(-4), lanes, transfer });
}

export function scalarStoreOrAtomic(name: string): Meaning | undefined {
  if (name.startsWith('s_store_'))
    return (op) => send(op, { kind: 'store', bytes: 4 * dwordsOf(op.operands.data0), row: DATA_ROW });
  const [, sign, extreme, operation = extreme, wide] = ATOMIC_NAME.exec(name) ?? [];
  const update = operation && atomicUpdate(operation, `${sign === 's' ? 'i' : 'u'}${wide ? 64 : 32}`);
  if (!update) return undefined;
  return (op) => {
    const rows = { row: DATA_ROW, secondRow: DATA_ROW + update.words, resultRow: RESULT_ROW };
    send(op, { kind: 'atomic', bytes: 4 * update.words, update, ...rows });
    if (op.operands.dst) op.setWords([readLane(RESULT_ROW, 0), readLane(RESULT_ROW + 1, 0)]);
  };
}
