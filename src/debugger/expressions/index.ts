import type { SessionView } from '../contract.js';
import type { Evaluator } from './model.js';

export function createEvaluator(_session: SessionView): Evaluator {
  return new Proxy({} as Evaluator, {
    get() {
      throw new Error('not built yet');
    },
  });
}
