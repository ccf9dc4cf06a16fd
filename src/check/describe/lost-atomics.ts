/** Describes a float atomic that the chip drops. */

import type { FineMemory } from '../../common/grain.js';
import type { Wave } from '../../gpu/contract.js';
import type { Violation } from '../contract.js';
import type { Description } from '../findings/model.js';
import type { DescribeContext } from './context.js';

const ADVISE = 'Advise hipMemAdviseSetCoarseGrain for it';
const CURES: Readonly<Record<FineMemory, string>> = {
  device: 'Allocate it with hipMalloc',
  pinned: 'Allocate it with hipMalloc or with hipHostMallocNonCoherent',
  registered: 'Register it with hipExtHostRegisterCoarseGrained',
  managed: ADVISE,
  host: ADVISE,
};

export function describeLostAtomic(
  describer: DescribeContext,
  violation: Extract<Violation, { kind: 'lost-atomic' }>,
  wave: Wave | undefined,
): Description {
  const { actor, instruction, chip, memory } = violation;
  const update = describer.backtrace('updated', actor);
  const address = describer.describeAddress(violation, wave, [update.stack]);
  // Registered memory and `__managed__` variables lie in no block that the user has allocated.
  const target = address.backtraces.length > 0 && memory !== 'registered' && memory !== 'host' ? address : undefined;
  return {
    message: `${chip} drops ${instruction} on fine-grained ${memory} memory${target ? `, ${target.text}` : ''}`,
    backtraces: [update, ...(target?.backtraces ?? [])],
    hints: [
      'On the real chip memory stays as it is, and the atomic returns 0. Here it has been carried out.',
      `${CURES[memory]}, or use safeAtomicAdd or another compare-and-swap loop.`,
    ],
  };
}
