import type { DebugProtocol } from '@vscode/debugprotocol';
import type { Focus, ValueNode } from '../../service/index.js';
import type { Debuggee } from '../debuggee.js';
import { scopesOf } from '../scopes.js';
import { childNamed, detailsOf, factNode, MOST_CHILDREN, namesOf, textOrError } from '../variables.js';

async function assign(
  debuggee: Debuggee,
  focus: Focus,
  find: () => Promise<ValueNode>,
  { value, format }: Pick<DebugProtocol.SetVariableArguments, 'value' | 'format'>,
): Promise<object> {
  await (await find()).assign(value);
  // A node may hold the bytes that it was made with.
  const node = await find();
  return { value: await textOrError(node, format), ...(await detailsOf(debuggee, focus, node)) };
}

export const VARIABLE_REQUESTS = {
  scopes: (debuggee: Debuggee, { frameId }: DebugProtocol.ScopesArguments): object => ({
    scopes: scopesOf(debuggee, debuggee.frames.get(frameId)),
  }),

  async variables(debuggee: Debuggee, args: DebugProtocol.VariablesArguments): Promise<object> {
    const { variablesReference, filter, start = 0, count = 0, format } = args;
    const container = debuggee.containers.get(variablesReference);
    const { focus, isIndexed } = container;
    const variables: DebugProtocol.Variable[] = [];
    if (filter !== undefined && isIndexed !== (filter === 'indexed')) return { variables };
    const wanted = Math.min(count || Number.POSITIVE_INFINITY, MOST_CHILDREN + 1);

    const nodes = await container.children(start, start + wanted);
    if (nodes.length > MOST_CHILDREN) nodes[MOST_CHILDREN] = factNode('...', 'more than can be shown at a time');
    const names = namesOf(nodes);
    for (const [index, node] of nodes.entries()) {
      variables.push({
        name: names[index],
        value: await textOrError(node, format),
        evaluateName: node.expression,
        presentationHint: node.type === '' ? { attributes: ['readOnly'] } : undefined,
        ...(await detailsOf(debuggee, focus, node)),
      });
    }
    return { variables };
  },

  async setVariable(debuggee: Debuggee, args: DebugProtocol.SetVariableArguments): Promise<object> {
    const container = debuggee.containers.get(args.variablesReference);
    const { thread } = container.focus;
    const lane = thread?.lane;
    const body = await assign(debuggee, container.focus, () => childNamed(container, args.name), args);
    const movesFocus = thread !== undefined && thread.lane !== lane;
    if (movesFocus) debuggee.service.select(thread.focus());
    debuggee.afterResponse(movesFocus ? 'focus' : 'values');
    return body;
  },

  async setExpression(debuggee: Debuggee, args: DebugProtocol.SetExpressionArguments): Promise<object> {
    const { focus, tree } = debuggee.viewOf(args.frameId);
    const body = await assign(debuggee, focus, () => tree.evaluate(args.expression), args);
    debuggee.afterResponse('values');
    return body;
  },
};
