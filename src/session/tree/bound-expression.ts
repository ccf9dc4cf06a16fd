/** An expression of the device's side that keeps the meaning that it had where it was made, wherever the focus goes. */

import { attempt } from '../../common/user-error.js';
import { globalScope } from '../../source/frames/index.js';
import type { Frame, Variable } from '../../source/frames/model.js';
import type { Value } from '../../source/values/model.js';
import type { Context } from '../context.js';
import { parserFor } from '../expressions/evaluate.js';
import type { Prepared } from '../expressions/model.js';
import { variableValue } from '../expressions/names.js';
import { type Node, nodesOf } from '../expressions/syntax.js';
import { HIP_NAMES } from '../expressions/wave-variables.js';
import type { WaveThread } from '../threads.js';
import { focusOn } from '../threads.js';

export interface BoundExpression {
  /** Undefined if it names only globals. */
  readonly owner?: { readonly thread: WaveThread; readonly lane: number };
  /** Evaluates it in its own frame, or with no owner, at `here`. Undefined if that frame, or a block of it, is left. */
  evaluate(here: Context): Promise<{ context: Context; value: Value } | undefined>;
}

function variablesOf({ scope }: Frame): Variable[] {
  return [...scope.locals(), ...scope.parameters()];
}

async function isGlobal(node: Node, frame: Frame): Promise<boolean> {
  if (node.kind !== 'name') return node.kind !== 'dollar' && node.kind !== 'python';
  if (HIP_NAMES.includes(node.name) || node.binding?.kind === 'functions') return false;
  if (node.binding?.kind !== 'variable') return true;
  const { variable } = node.binding;
  const location = await attempt(async () => variable.locate());
  return !variablesOf(frame).includes(variable) && location?.kind === 'memory' && location.space === 'global';
}

/** The expression is read in the frame in focus. */
export async function bindExpression(context: Context, expression: string): Promise<BoundExpression> {
  const prepared = await context.evaluator.prepare(expression);
  const [frame, thread] = [context.focusedFrame(), context.focusedWave()];
  const nodes = nodesOf(prepared.root);
  const global = frame && (await Promise.all(nodes.map((node) => isGlobal(node, frame))));
  if (!frame || !thread || (global?.every(Boolean) && !expression.includes('#'))) return unbound(expression, prepared);

  const { lane, depth, function: symbol } = frame;
  const named = nodes.flatMap((node) =>
    node.kind === 'name' && node.binding?.kind === 'variable' ? [node.binding.variable] : [],
  );
  const locals = named.filter((variable) => variablesOf(frame).includes(variable));
  return {
    owner: { thread, lane },
    evaluate: async (here) => {
      if (thread.state !== 'stopped') return undefined;
      const now = thread.frames(lane).find((each) => each.depth === depth && each.function === symbol);
      const same = locals.map(({ name, declaredAt }) =>
        (now ? variablesOf(now) : []).find((each) => each.name === name && each.declaredAt?.line === declaredAt?.line),
      );
      if (!now || same.includes(undefined)) return undefined;
      const own = here.at(focusOn(thread, now.level, lane));
      const { root, environment } = await own.evaluator.prepare(expression);
      // An inner block may have come to hide them.
      const hostNames = new Map(environment.hostNames);
      for (const variable of same)
        if (variable) hostNames.set(variable.name, variableValue(variable, now, environment));
      return { context: own, value: await own.evaluator.run({ root, environment: { ...environment, hostNames } }) };
    },
  };
}

function unbound(expression: string, { environment: { hostNames } }: Prepared): BoundExpression {
  return {
    evaluate: async (context) => {
      const { evaluator, symbols } = context;
      const environment = { ...evaluator.environment(), scope: globalScope(symbols), hostNames };
      return {
        context,
        value: await evaluator.run({ root: parserFor(expression, environment).expression(), environment }),
      };
    },
  };
}
