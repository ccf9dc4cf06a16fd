/** What the Variables view shows of a frame. */

import type { DebugProtocol } from '@vscode/debugprotocol';
import { lanesText } from '../commands/present/threads.js';
import { cached } from '../common/collections.js';
import { hex } from '../common/hex.js';
import { attempt } from '../common/user-error.js';
import type { Focus, Thread, ValueNode, View, Wave } from '../service/index.js';
import type { Debuggee } from './debuggee.js';
import { factNode } from './variables.js';

const WORK_ITEM_NAMES = ['threadIdx', 'blockIdx', 'blockDim', 'gridDim'];

export function scopesOf(debuggee: Debuggee, focus: Focus): DebugProtocol.Scope[] {
  const { service, containers } = debuggee;
  const view = service.at(focus);
  const { tree } = view;
  const { thread } = focus;
  const wave = thread?.wave;
  const scope = (name: string, nodes: () => Promise<ValueNode[]>, presentationHint?: string): DebugProtocol.Scope => {
    const children = async (from: number, to: number): Promise<ValueNode[]> => (await nodes()).slice(from, to);
    const variablesReference = containers.add({ focus, isIndexed: false, children });
    return { name, presentationHint, variablesReference, expensive: presentationHint === 'registers' };
  };
  const locals = scope('Locals', () => tree.locals(), 'locals');
  if (!thread || !wave) return [locals, scope('Registers', () => tree.registers(), 'registers')];
  const registers = scope('Registers', () => registerNodes(view, thread), 'registers');
  const instance = view.waveFrame()?.instance;
  if (instance) {
    const facts = [
      factNode('program_id', `(${instance.id.join(', ')})`),
      factNode('num_programs', `(${instance.grid.join(', ')})`),
    ];
    return [locals, scope('Globals', () => tree.moduleConstants()), scope('Program', async () => facts), registers];
  }
  return [
    locals,
    scope('Lane', () => laneNodes(view, thread, wave)),
    scope('Shared memory', () => tree.sharedMemory()),
    registers,
  ];
}

/** `lane` can be set, which is a way to choose the lane that every editor has. */
async function laneNodes({ tree, expressions }: View, thread: Thread, wave: Wave): Promise<ValueNode[]> {
  const lane: ValueNode = {
    ...factNode('lane', ''),
    type: 'int',
    text: async () => String(thread.lane),
    async assign(expression): Promise<void> {
      thread.selectLane(Number(await expressions.integer(expression)));
    },
  };
  const ids: (ValueNode | undefined)[] = [];
  for (const name of WORK_ITEM_NAMES) ids.push(await attempt(() => tree.evaluate(name)));
  const state = factNode('state', wave.laneState(thread.lane ?? 0));
  return [lane, state, ...ids.filter((node) => node !== undefined), ...placeNodes(wave)];
}

/** One row for each group of lanes that stands at one place. */
function placeNodes(wave: Wave): ValueNode[] {
  const places = new Map<string, number[]>();
  for (let lane = 0; lane < wave.usedLanes; lane++) {
    const [{ position, pc, isWaiting }] = wave.frames(lane);
    const place = position ? `${position.file.name.split('/').at(-1)}:${position.line}` : hex(pc);
    const isActive = wave.laneState(lane) === 'active';
    cached(places, isActive ? `active at ${place}` : isWaiting ? `waiting at ${place}` : 'inactive', () => []).push(
      lane,
    );
  }
  return [...places].map(([place, lanes]) => factNode(place, lanesText(lanes)));
}

/** The few special ones come first. A vector register shows the lane in focus, and opens to all. */
async function registerNodes({ tree }: View, { lane = 0 }: Thread): Promise<ValueNode[]> {
  const nodes: ValueNode[] = [];
  for (const node of await tree.registers()) {
    const [own] = node.shape === 'array' ? await node.children(lane, lane + 1) : [];
    const isMask = node.name === 'exec' || node.name === 'vcc';
    nodes.push(
      own ? { ...node, text: own.text, assign: own.assign } : isMask ? { ...node, text: () => node.text('x') } : node,
    );
  }
  const isSpecial = ({ name }: ValueNode): boolean => ['pc', 'exec', 'vcc'].includes(name);
  return [...nodes.filter(isSpecial), ...nodes.filter((node) => !isSpecial(node))];
}
