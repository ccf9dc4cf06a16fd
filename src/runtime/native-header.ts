/** Writes `numbers.h`, which gives the stand-in every number that it shares with wavebreak. */
import { ALIAS_OFFSET, ARENA_ADDRESS, ARENA_BYTES } from '../common/addresses.js';
import * as device from '../gpu/contract.js';
import * as hsa from './hsa.js';
import * as order from './order-protocol.js';
import * as protocol from './protocol.js';

type Table = Readonly<Record<string, number | string>>;

function cName(name: string): string {
  return name.replace(/(?<=[a-z])(?=[A-Z\d])/g, '_').toUpperCase();
}

function defines(prefix: string, table: Table): string[] {
  const text = (value: number | string): string => (typeof value === 'string' ? JSON.stringify(value) : `${value}ull`);
  return Object.entries(table).map(([name, value]) => `#define ${prefix}${cName(name)} ${text(value)}`);
}

function enumeration(type: string, prefix: string, table: Table): string {
  const members = Object.entries(table).map(([name, value]) => `  ${prefix}${cName(name)} = ${value},\n`);
  return `typedef enum {\n${members.join('')}} ${type};`;
}

function numbered(names: readonly string[]): Table {
  return Object.fromEntries(names.map((name, number) => [name, number]));
}

export function nativeHeader(): string {
  const { HOST_VISIBLE, STACK_LIMIT, PACKET_BYTES, SIGNAL_BYTES, PROXY_ACCESS_BYTES } = device;
  const { COPIES_UNOBSERVED, IDLE_SLEEPER } = device;
  const { REFUSED_EXIT_STATUS, CPU_AGENT, SYMBOL_ATTRIBUTES, ARG_COUNT, PYTHON_FOLDER } = protocol;
  return [
    '// Written by src/runtime/native-header.ts.',
    '#pragma once',
    '#include <stdint.h>',
    ...defines('', { ARENA_ADDRESS, ARENA_BYTES, STACK_LIMIT, PACKET_BYTES, SIGNAL_BYTES, PROXY_ACCESS_BYTES }),
    ...defines('', { REFUSED_EXIT_STATUS, CPU_AGENT, SYMBOL_ATTRIBUTES, ARG_COUNT, PYTHON_FOLDER }),
    ...defines('', { ALIAS_OFFSET, COPIES_UNOBSERVED, IDLE_SLEEPER }),
    ...defines('PACKET_', device.PacketType),
    ...defines('READER_', device.QueueReader),
    ...defines('HOST_VISIBLE_', { ...HOST_VISIBLE }),
    ...defines('FAR_VISIBLE_', { ...device.FAR_VISIBLE }),
    ...defines('WAKEUP_', device.Wakeup),
    ...defines('RECORDING_', device.RecordingField),
    ...defines('MAILBOX_', device.ProxyField),
    ...defines('PROXY_ACCESS_AT_', device.ProxyAccess),
    ...defines('QUEUE_AT_', device.QueueField),
    ...defines('SIGNAL_AT_', device.SignalField),
    ...defines('PACKET_AT_', device.PacketField),
    ...defines('IMAGE_AT_', device.ImageField),
    ...defines('', { MAX_IMAGE_SIDE: device.MAX_IMAGE_SIDE, MAX_IMAGE_SLICES: device.MAX_IMAGE_SLICES }),
    ...defines('VARIABLE_', protocol.Variable),
    ...defines('TASK_', protocol.TaskName),
    ...defines('SYSTEM_', hsa.SystemInfo),
    ...defines('ISA_', hsa.IsaInfo),
    ...defines('POOL_', { ...hsa.PoolInfo, ...hsa.PoolFlag }),
    ...defines('EXECUTABLE_', hsa.ExecutableInfo),
    ...defines('SYMBOL_', hsa.SymbolInfo),
    ...defines('POINTER_', hsa.PointerType),
    ...defines('EXTENSION_', hsa.Extension),
    ...defines('', { LOG_BYTES: order.LOG_BYTES }),
    ...defines('PAUSE_', order.Pause),
    ...defines('WORK_', order.Work),
    ...defines('COPY_END_', order.CopyEnd),
    ...defines('HOST_ACCESS_', order.HostAccess),
    enumeration('node_type_t', 'NODE_', order.NodeType),
    enumeration('log_kind_t', 'LOG_', numbered(order.LOG_KINDS)),
    enumeration('status_t', 'HSA_', hsa.Status),
    enumeration('operation_t', 'OP_', numbered(protocol.OPERATIONS)),
    enumeration('event_kind_t', 'EVENT_', protocol.EventKind),
    enumeration('proxy_operation_t', 'PROXY_', device.ProxyOperation),
    `typedef struct { uint64_t ${protocol.ATTACH_FIELDS.map(cName).join(', ').toLowerCase()}; } attach_answer_t;`,
    '',
  ].join('\n');
}
