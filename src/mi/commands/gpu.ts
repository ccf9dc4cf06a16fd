/** ROCgdb's commands for agents, queues, dispatches and waves. Each id is `INF.N`. */
import { hex } from '../../common/hex.js';
import type { Dispatch } from '../../gpu/contract.js';
import type { Session } from '../../session/session.js';
import { agentsOf, dispatchTargetId, queueTargetId } from '../../session/target-ids.js';
import { idFilter } from '../../terminal/arguments.js';
import { dispatchesOf, fenceText, focusedDispatch, waveStates } from '../../terminal/commands/status.js';
import type { Terminal } from '../../terminal/terminal.js';
import type { Commands, Handler } from '../command.js';
import { errors } from '../errors.js';
import type { Fields } from '../output.js';

type Row = Fields & { readonly id: number };

function listing(
  noun: string,
  plural: string,
  currentId: keyof Dispatch,
  rowsOf: (terminal: Terminal) => Row[],
): Handler {
  return async ({ terminal, session }, { words }) => {
    if (words.length > 1) throw errors.usage('[ID]');
    const shows = await idFilter(terminal, words[0] ?? '', noun);
    const rows = session.inferiors.all.flatMap((inferior) =>
      inferior
        .within(() => rowsOf(terminal))
        .filter(({ id }) => shows(id, inferior.number))
        .map((row) => ({ ...row, id: `${inferior.number}.${row.id}` })),
    );
    const current = words.length === 0 ? focusedDispatch(terminal)?.[currentId] : undefined;
    return { [plural]: rows, [`current-${noun}-id`]: current && `${session.inferior.number}.${current}` };
  };
}

function agentRows({ device }: Session): Row[] {
  return (device ? agentsOf(device) : []).map(({ id, targetId, ...rest }) => ({
    id,
    state: 'A',
    'target-id': targetId,
    ...rest,
  }));
}

function queueRows({ device }: Session): Row[] {
  return (device?.queues() ?? []).map((queue) => ({
    id: queue.id,
    'target-id': queueTargetId(queue),
    type: 'HSA',
    read: queue.readIndex,
    write: queue.writeIndex,
    size: queue.ringBytes,
    addr: hex(queue.ringAddress, 16),
  }));
}

function dispatchRow(dispatch: Dispatch): Row {
  const shape = (sizes: readonly number[]): string => `[${sizes.slice(0, dispatch.dimensions)}]`;
  return {
    id: dispatch.id,
    'target-id': dispatchTargetId(dispatch),
    grid: shape(dispatch.gridSize),
    workgroup: shape(dispatch.groupSize),
    fence: fenceText(dispatch),
    'address-spaces': `Shared(${dispatch.localBytes}), Private(${dispatch.privateBytes})`,
    'kernel-desc': hex(dispatch.descriptorAddress, 16),
    'kernel-args': hex(dispatch.kernargAddress, 16),
    completion: dispatch.completionSignal ? hex(dispatch.completionSignal, 16) : '(nil)',
    'kernel-function': hex(dispatch.entryAddress, 16),
  };
}

export const GPU_COMMANDS: Commands = {
  'agent-info': listing('agent', 'agents', 'agentId', ({ session }) => agentRows(session)),
  'queue-info': listing('queue', 'queues', 'queueId', ({ session }) => queueRows(session)),
  'dispatch-info': listing('dispatch', 'dispatches', 'id', (terminal) => dispatchesOf(terminal).map(dispatchRow)),
  'wave-count': ({ terminal }) => ({ count: waveStates(terminal).length }),

  'wave-info': ({ terminal }) => {
    const states = waveStates(terminal);
    const count = (state: string): number => states.filter((each) => each === state).length;
    return {
      total: states.length,
      running: count('running'),
      'single-stepping': count('stepping'),
      stopped: count('stopped'),
    };
  },
};
