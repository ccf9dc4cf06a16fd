import type { DebugProtocol } from '@vscode/debugprotocol';
import type { Viewpoint } from '../../session/session.js';
import type { ValueNode } from '../../session/tree/model.js';
import type { Debuggee } from '../debuggee.js';
import { scopesOf } from '../scopes.js';
import { childNamed, detailsOf, factNode, MOST_CHILDREN, namesOf, textOrError } from '../variables.js';

function assign(
  debuggee: Debuggee,
  viewpoint: Viewpoint,
  find: () => Promise<ValueNode>,
  { value, format }: Pick<DebugProtocol.SetVariableArguments, 'value' | 'format'>,
): Promise<object> {
  return debuggee.session.withFocus(viewpoint, async () => {
    await (await find()).assign(value);
    // A node may hold the bytes that it was made with.
    const node = await find();
    return { value: await textOrError(node, format), ...(await detailsOf(debuggee, viewpoint, node)) };
  });
}

export const VARIABLE_REQUESTS = {
  scopes: (debuggee: Debuggee, { frameId }: DebugProtocol.ScopesArguments): object => ({
    scopes: scopesOf(debuggee, debuggee.frames.get(frameId)),
  }),

  async variables(debuggee: Debuggee, args: DebugProtocol.VariablesArguments): Promise<object> {
    const { variablesReference, filter, start = 0, count = 0, format } = args;
    const container = debuggee.containers.get(variablesReference);
    const { viewpoint, isIndexed } = container;
    const variables: DebugProtocol.Variable[] = [];
    if (filter !== undefined && isIndexed !== (filter === 'indexed')) return { variables };
    const wanted = Math.min(count || Number.POSITIVE_INFINITY, MOST_CHILDREN + 1);
    await debuggee.session.withFocus(viewpoint, async () => {
      const nodes = await container.children(start, start + wanted);
      if (nodes.length > MOST_CHILDREN) nodes[MOST_CHILDREN] = factNode('...', 'more than can be shown at a time');
      const names = namesOf(nodes);
      for (const [index, node] of nodes.entries()) {
        variables.push({
          name: names[index],
          value: await textOrError(node, format),
          evaluateName: node.expression,
          presentationHint: node.type === '' ? { attributes: ['readOnly'] } : undefined,
          ...(await detailsOf(debuggee, viewpoint, node)),
        });
      }
    });
    return { variables };
  },

  async setVariable(debuggee: Debuggee, args: DebugProtocol.SetVariableArguments): Promise<object> {
    const container = debuggee.containers.get(args.variablesReference);
    const { thread } = container.viewpoint;
    const laneOf = (): number | undefined => (thread?.kind === 'wave' ? thread.lane : undefined);
    const lane = laneOf();
    const body = await assign(debuggee, container.viewpoint, () => childNamed(container, args.name), args);
    const movesFocus = thread !== undefined && laneOf() !== lane;
    if (movesFocus) debuggee.session.threads.setFocus(thread);
    debuggee.afterResponse(movesFocus ? 'focus' : 'values');
    return body;
  },

  async setExpression(debuggee: Debuggee, args: DebugProtocol.SetExpressionArguments): Promise<object> {
    const viewpoint = args.frameId === undefined ? {} : debuggee.frames.get(args.frameId);
    const body = await assign(debuggee, viewpoint, () => debuggee.tree.evaluate(args.expression), args);
    debuggee.afterResponse('values');
    return body;
  },
};
