/** ROCgdb's commands for agents, queues, dispatches and waves. Each id is `INF.N`. */

import { idFilter } from '../../commands/arguments.js';
import { focusedDispatch } from '../../commands/groups/status.js';
import { hex } from '../../common/hex.js';
import type { Dispatch, DispatchStatus, Inferior } from '../../service/index.js';
import type { Commands, Handler } from '../command.js';
import { errors } from '../errors.js';
import type { Fields } from '../output.js';

type Row = Fields & { readonly id: number };

function listing(
  noun: string,
  plural: string,
  currentId: keyof Dispatch,
  rowsOf: (inferior: Inferior) => Row[],
): Handler {
  return async ({ console, service }, { words }, { focus }) => {
    if (words.length > 1) throw errors.usage('[ID]');
    const shows = await idFilter(console, words[0] ?? '', noun);
    const rows = service.inferiors.flatMap((inferior) =>
      rowsOf(inferior)
        .filter(({ id }) => shows(id, inferior.number))
        .map((row) => ({ ...row, id: `${inferior.number}.${row.id}` })),
    );
    const current = words.length === 0 ? focusedDispatch(focus)?.[currentId] : undefined;
    return { [plural]: rows, [`current-${noun}-id`]: current && `${focus.inferior.number}.${current}` };
  };
}

function agentRows(inferior: Inferior): Row[] {
  return inferior.agents().map(({ id, targetId, ...rest }) => ({
    id,
    state: 'A',
    'target-id': targetId,
    ...rest,
  }));
}

function queueRows(inferior: Inferior): Row[] {
  return inferior.queues().map((queue) => ({
    id: queue.id,
    'target-id': queue.targetId,
    type: 'HSA',
    read: queue.readIndex,
    write: queue.writeIndex,
    size: queue.ringBytes,
    addr: hex(queue.ringAddress, 16),
  }));
}

function dispatchRow(dispatch: DispatchStatus): Row {
  const shape = (sizes: readonly number[]): string => `[${sizes.slice(0, dispatch.dimensions)}]`;
  return {
    id: dispatch.id,
    'target-id': dispatch.targetId,
    grid: shape(dispatch.gridSize),
    workgroup: shape(dispatch.groupSize),
    fence: dispatch.fence,
    'address-spaces': `Shared(${dispatch.localBytes}), Private(${dispatch.privateBytes})`,
    'kernel-desc': hex(dispatch.descriptorAddress, 16),
    'kernel-args': hex(dispatch.kernargAddress, 16),
    completion: dispatch.completionSignal ? hex(dispatch.completionSignal, 16) : '(nil)',
    'kernel-function': hex(dispatch.entryAddress, 16),
  };
}

export const GPU_COMMANDS: Commands = {
  'agent-info': listing('agent', 'agents', 'agentId', agentRows),
  'queue-info': listing('queue', 'queues', 'queueId', queueRows),
  'dispatch-info': listing('dispatch', 'dispatches', 'id', (inferior) => inferior.dispatches().map(dispatchRow)),
  'wave-count': (_mi, _request, { focus }) => ({ count: focus.inferior.countWaves().total }),

  'wave-info': (_mi, _request, { focus }) => {
    const { total, running, stepping, stopped } = focus.inferior.countWaves();
    return { total, running, 'single-stepping': stepping, stopped };
  },
};
