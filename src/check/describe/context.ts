import type { Wave } from '../../gpu/contract.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import type { Actor, ObservedAccess } from '../contract.js';
import type { Backtrace } from '../findings/model.js';
import type { AddressDescription } from './addresses.js';

/** This is what the wording of one kind needs of the describer. */
export interface DescribeContext {
  backtrace(action: string, actor: Actor): Backtrace;
  describeAddress(
    observed: ObservedAccess,
    wave: Wave | undefined,
    stacks: readonly (readonly SymbolizedFrame[])[],
  ): AddressDescription;
}
