/** What the Variables view shows of a frame. */

import type { DebugProtocol } from '@vscode/debugprotocol';
import { cached } from '../common/collections.js';
import { hex } from '../common/hex.js';
import { attempt } from '../common/user-error.js';
import type { Viewpoint } from '../session/session.js';
import type { WaveEntry } from '../session/thread-list.js';
import type { ValueNode } from '../session/tree/model.js';
import { laneState } from '../source/lanes.js';
import { lanesText } from '../terminal/present/threads.js';
import type { Debuggee } from './debuggee.js';
import { factNode } from './variables.js';

const WORK_ITEM_NAMES = ['threadIdx', 'blockIdx', 'blockDim', 'gridDim'];

export function scopesOf(debuggee: Debuggee, viewpoint: Viewpoint): DebugProtocol.Scope[] {
  const { tree, containers } = debuggee;
  const { thread } = viewpoint;
  const scope = (name: string, nodes: () => Promise<ValueNode[]>, presentationHint?: string): DebugProtocol.Scope => {
    const children = async (from: number, to: number): Promise<ValueNode[]> => (await nodes()).slice(from, to);
    const variablesReference = containers.add({ viewpoint, isIndexed: false, children });
    return { name, presentationHint, variablesReference, expensive: presentationHint === 'registers' };
  };
  const locals = scope('Locals', () => tree.locals(), 'locals');
  if (thread?.kind !== 'wave') return [locals, scope('Registers', () => tree.registers(), 'registers')];
  return [
    locals,
    scope('Lane', () => laneNodes(debuggee, thread)),
    scope('Shared memory', () => tree.sharedMemory()),
    scope('Registers', () => registerNodes(debuggee, thread), 'registers'),
  ];
}

/** `lane` can be set, which is a way to choose the lane that every editor has. */
async function laneNodes(debuggee: Debuggee, thread: WaveEntry): Promise<ValueNode[]> {
  const { session, tree } = debuggee;
  const lane: ValueNode = {
    ...factNode('lane', ''),
    type: 'int',
    text: async () => String(thread.lane),
    async assign(expression): Promise<void> {
      thread.selectLane(Number(await session.evaluator.integer(expression)));
    },
  };
  const ids: (ValueNode | undefined)[] = [];
  for (const name of WORK_ITEM_NAMES) ids.push(await attempt(() => tree.evaluate(name)));
  const state = factNode('state', laneState(thread.wave, thread.lane));
  return [lane, state, ...ids.filter((node) => node !== undefined), ...placeNodes(debuggee, thread)];
}

/** One row for each group of lanes that stands at one place. */
function placeNodes({ session }: Debuggee, thread: WaveEntry): ValueNode[] {
  const places = new Map<string, number[]>();
  for (let lane = 0; lane < thread.wave.usedLanes; lane++) {
    const [{ position, pc, parked }] = session.framesOf(thread, lane, false);
    const place = position ? `${position.file.name.split('/').at(-1)}:${position.line}` : hex(pc);
    const isActive = laneState(thread.wave, lane) === 'active';
    cached(places, isActive ? `active at ${place}` : parked ? `waiting at ${place}` : 'inactive', () => []).push(lane);
  }
  return [...places].map(([place, lanes]) => factNode(place, lanesText(lanes)));
}

/** The few special ones come first. A vector register shows the lane in focus, and opens to all. */
async function registerNodes({ tree }: Debuggee, thread: WaveEntry): Promise<ValueNode[]> {
  const nodes: ValueNode[] = [];
  for (const node of await tree.registers()) {
    const [own] = node.shape === 'array' ? await node.children(thread.lane, thread.lane + 1) : [];
    const isMask = node.name === 'exec' || node.name === 'vcc';
    nodes.push(
      own ? { ...node, text: own.text, assign: own.assign } : isMask ? { ...node, text: () => node.text('x') } : node,
    );
  }
  const isSpecial = ({ name }: ValueNode): boolean => ['pc', 'exec', 'vcc'].includes(name);
  return [...nodes.filter(isSpecial), ...nodes.filter((node) => !isSpecial(node))];
}
