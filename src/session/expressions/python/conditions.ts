/** A breakpoint's condition in Python's spelling. It holds for a whole program instance, or for none of it. */

import { framesOf } from '../../../source/frames/index.js';
import { laneBit, lanesOf } from '../../../source/lanes.js';
import { truthOf } from '../../../source/tensors/objects.js';
import type { Environment, LanePlace } from '../environment.js';
import type { Condition } from '../model.js';
import { pythonErrors } from './errors.js';
import { objectFor } from './evaluate.js';
import { Namespace } from './namespace.js';
import { type PythonNode, pythonNodesOf } from './syntax.js';

export function pythonCondition(tree: PythonNode, environmentFor: (place?: LanePlace) => Environment): Condition {
  const nodes = pythonNodesOf(tree);
  if (nodes.some(({ kind, operands }) => kind === 'assignment' && operands[0].kind !== 'dollar'))
    throw pythonErrors.assignsInCondition();
  const differsByLane = nodes.some((node) => node.kind === 'dollar' && /^(_lane|[va]\d)/.test(node.name));
  const { scope, symbols } = environmentFor();
  return {
    filterFor: () => undefined,
    passing(thread, lanes, depth): bigint {
      const { wave } = thread;
      const all = lanesOf(lanes);
      const frames = framesOf(symbols, wave, all[0], { followWave: true });
      const frame = frames.find((each) => each.function === scope.function && (depth ?? each.depth) === each.depth);
      const triton = frame?.triton;
      const holdsIn = (lane: number): boolean => {
        const environment = environmentFor({ thread, activation: { wave, lane, depth } });
        return truthOf(objectFor(tree, new Namespace({ ...environment, triton, warn: () => {} })));
      };
      if (!differsByLane) return holdsIn(all[0]) ? lanes : 0n;
      return all.filter(holdsIn).reduce((passed, lane) => passed | laneBit(lane), 0n);
    },
  };
}
