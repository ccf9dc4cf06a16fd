/** Describes the copies, fills and frees that the host asks of HIP and that do not fit their block. */

import { counted } from '../../common/counted.js';
import type { Access, Kind } from '../contract.js';
import type { Backtrace, Description } from '../findings/model.js';
import type { Call, KnownBlock } from '../host/blocks.js';
import { callBacktrace, relativeToBlock, UNORDERED_FREE } from './addresses.js';

export interface Misuse extends Description {
  readonly kind: Kind;
}

const REFUSED = 'HIP refused the call, and returned an error.';

export function misuseByCall(kind: Kind, message: string, call: Call, others: readonly Backtrace[]): Misuse {
  const [called = { title: 'called', stack: [] }] = callBacktrace('called', { stack: call.stack });
  return { kind, message, backtraces: [called, ...others], hints: [], warningHint: REFUSED };
}

/** `block` holds the range's first byte, or ends just before it. */
export function misuseByCopy(call: Call, access: Access, block: KnownBlock): Misuse | undefined {
  if (block.isLive && Number(access.address) + access.bytes <= block.address + block.size) return undefined;
  const { text, backtraces } = relativeToBlock(block, access);
  const message = `${call.function} ${access.operation}s ${counted(access.bytes, 'byte')}, ${text}`;
  return misuseByCall(block.isLive ? 'out-of-bounds' : 'use-after-free', message, call, backtraces);
}

/** The block has been freed on a stream that does not wait for the copy. */
export function misuseByUnorderedCopy(call: Call, access: Access, block: KnownBlock): Misuse {
  const { message, ...misuse } = misuseByCopy(call, access, block) as Misuse;
  return { ...misuse, message: `${message}: the call is not ordered before the free`, hints: [UNORDERED_FREE] };
}

export function misuseByFree(call: Call, block: KnownBlock): Misuse | undefined {
  // Objects that outlive a reset still free their blocks, which does no harm.
  if (block.isLive || block.freed?.function === 'hipDeviceReset') return undefined;
  const access = { space: 'global', address: BigInt(block.address), bytes: 0, operation: 'write' } as const;
  const { name, backtraces } = relativeToBlock(block, access);
  return misuseByCall('use-after-free', `${call.function} frees again ${name}`, call, backtraces);
}
