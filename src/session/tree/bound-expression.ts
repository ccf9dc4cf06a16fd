/** An expression of the device's side that keeps the meaning that it had where it was made, wherever the focus goes. */
import { attempt } from '../../common/user-error.js';
import { globalScope } from '../../source/frames/index.js';
import type { Frame, Variable } from '../../source/frames/model.js';
import type { Value } from '../../source/values/model.js';
import { parserFor } from '../expressions/evaluate.js';
import type { Prepared } from '../expressions/model.js';
import { variableValue } from '../expressions/names.js';
import { type Node, nodesOf } from '../expressions/syntax.js';
import { HIP_NAMES } from '../expressions/wave-variables.js';
import type { Session, Viewpoint } from '../session.js';
import type { WaveEntry } from '../thread-list.js';

export interface BoundExpression {
  /** Undefined if it names only globals. */
  readonly owner?: { readonly thread: WaveEntry; readonly lane: number };
  /** Evaluates it, and runs `use` with the focus on its frame. Undefined if that frame, or a block of it, is left. */
  use<T>(use: (value: Value) => Promise<T>): Promise<T | undefined>;
}

function variablesOf({ scope }: Frame): Variable[] {
  return [...scope.locals(), ...scope.parameters()];
}

async function isGlobal(node: Node, frame: Frame): Promise<boolean> {
  if (node.kind !== 'name') return node.kind !== 'dollar';
  if (HIP_NAMES.includes(node.name) || node.binding?.kind === 'functions') return false;
  if (node.binding?.kind !== 'variable') return true;
  const { variable } = node.binding;
  const location = await attempt(async () => variable.locate());
  return !variablesOf(frame).includes(variable) && location?.kind === 'memory' && location.space === 'global';
}

/** In the frame in focus. */
export async function bindExpression(session: Session, expression: string): Promise<BoundExpression> {
  const prepared = await session.evaluator.prepare(expression);
  const [frame, thread] = [session.focusedFrame(), session.focusedWave()];
  const nodes = nodesOf(prepared.root);
  const global = frame && (await Promise.all(nodes.map((node) => isGlobal(node, frame))));
  if (!frame || !thread || (global?.every(Boolean) && !expression.includes('#')))
    return unbound(session, expression, prepared);

  const { lane, depth, function: symbol } = frame;
  const named = nodes.flatMap((node) =>
    node.kind === 'name' && node.binding?.kind === 'variable' ? [node.binding.variable] : [],
  );
  const locals = named.filter((variable) => variablesOf(frame).includes(variable));
  return {
    owner: { thread, lane },
    use: async (use) => {
      if (thread.state !== 'stopped') return undefined;
      const now = session
        .framesOf(thread, lane, false)
        .find((each) => each.depth === depth && each.function === symbol);
      const same = locals.map(({ name, declaredAt }) =>
        (now ? variablesOf(now) : []).find((each) => each.name === name && each.declaredAt?.line === declaredAt?.line),
      );
      if (!now || same.includes(undefined)) return undefined;
      const viewpoint: Viewpoint = { thread, lane, frameLevel: now.level };
      return session.withFocus(viewpoint, async () => {
        const { root, environment } = await session.evaluator.prepare(expression);
        // An inner block may have come to hide them.
        const names = new Map(environment.hostNames);
        for (const variable of same) if (variable) names.set(variable.name, variableValue(variable, now, environment));
        return use(await session.evaluator.run({ root, environment: { ...environment, hostNames: names } }));
      });
    },
  };
}

function unbound(session: Session, expression: string, { environment: { hostNames } }: Prepared): BoundExpression {
  return {
    use: async (use) => {
      const environment = { ...session.evaluator.environment(), scope: globalScope(session.symbols), hostNames };
      return use(await session.evaluator.run({ root: parserFor(expression, environment).expression(), environment }));
    },
  };
}
