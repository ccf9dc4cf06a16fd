/** Expressions that a view shows again at each stop, and that therefore must not change the program. */

import type { Frame } from '../../source/frames/model.js';
import type { Value } from '../../source/values/model.js';
import { referent } from '../../source/values/value.js';
import type { Context } from '../context.js';
import { evaluateNow } from '../expressions/evaluate.js';
import type { Prepared } from '../expressions/model.js';
import { nodesOf } from '../expressions/syntax.js';
import { inspectionErrors } from './errors.js';

export async function preparePassive(context: Context, expression: string, frame?: Frame): Promise<Prepared> {
  const prepared = await context.evaluator.prepare(expression, frame);
  if (nodesOf(prepared.root).some(({ kind }) => kind === 'assignment')) throw inspectionErrors.assignsInView();
  return prepared;
}

export function passiveValue({ root, environment }: Prepared): Value {
  return referent(environment.store, evaluateNow(root, environment, 'a view'));
}
