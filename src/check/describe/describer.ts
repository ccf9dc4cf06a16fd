/** Describes the instrument's violations in the terms of the source. */

import { counted } from '../../common/counted.js';
import { hex } from '../../common/hex.js';
import type { Wave } from '../../gpu/contract.js';
import type { TritonLaunch } from '../../runtime/triton/model.js';
import { framesOf } from '../../source/frames/index.js';
import { activeLanes, lanesOf } from '../../source/lanes.js';
import { type HostStack, pythonStack } from '../../source/stacks/host-stacks.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { deviceStack, sourceLineOf, userFrame, whereText } from '../../source/stacks/symbolize.js';
import type { ProgramSymbols } from '../../source/symbols/model.js';
import type { Access, Actor, ObservedAccess, Violation } from '../contract.js';
import { isAtomic, updatesLastWord } from '../evidence/atomics.js';
import { flagUseIn } from '../evidence/flag-stores.js';
import { isPadding } from '../evidence/padding.js';
import { pointerValue } from '../evidence/provenance.js';
import { readsReplica } from '../evidence/replicas.js';
import { addressesOf, OPEN_END, variableAt } from '../evidence/variables.js';
import type { Backtrace, Description } from '../findings/model.js';
import type { BlockRegistry, KnownBlock } from '../host/blocks.js';
import type { PieceInfo } from '../pool-contract.js';
import {
  type AddressDescription,
  callBacktrace,
  describeGlobalAddress,
  relativeToBlock,
  relativeToSegment,
  relativeToVariable,
} from './addresses.js';
import { describeDivergence } from './barriers.js';
import { describeInactiveLane } from './inactive-lanes.js';
import { describeStray } from './indices.js';
import { describeLostAtomic } from './lost-atomics.js';
import { describeWait } from './waits.js';
import { HIP_WORDS, TRITON_WORDS, type Words } from './words.js';

type Of<Kind> = Extract<Violation, { kind: Kind }>;

const USES = {
  branch: 'decides a branch',
  address: 'is used in an address',
  'store-to-host': 'is stored for the host',
};

const OVERFLOWED = 'The stack has overflowed. If the calls are meant to go this deep, raise hipLimitStackSize.';
const NEGATIVE =
  "That lies in the tensor's storage, but Triton's buffer instructions drop a negative offset. Move the pointer first.";
/** A stack frame is smaller than this, and a wild index leads further. */
const OVERFLOW_BYTES = 1 << 12;

export function describeLeak(blocks: readonly KnownBlock[]): Description {
  const [{ allocated }] = blocks;
  const bytes = blocks.reduce((sum, { size }) => sum + size, 0);
  const [backtrace = { title: 'allocated', stack: [] }] = callBacktrace('allocated', allocated);
  const amount = `${counted(bytes, 'byte')} in ${counted(blocks.length, 'block')}`;
  return {
    message: `${amount}, allocated${whereText(backtrace.stack)} and never freed`,
    backtraces: [backtrace],
    hints: [],
  };
}

/** Each `wave` argument is the wave that is stopped at the violation, if one is. */
export class Describer {
  /** This is set while a Triton kernel runs, whose findings are put in Triton's words. */
  launch?: TritonLaunch;
  /** These are held back until the loaded value is used. The keys are the stacks of the loads. */
  private readonly replicaRaces = new Map<string, Description>();

  constructor(
    readonly symbols: ProgramSymbols,
    private readonly blocks: BlockRegistry,
    private readonly copyStack: (copy: number) => HostStack | undefined,
  ) {}

  /** Returns undefined if the source shows that there is no bug. */
  describe(violation: Violation, wave: Wave | undefined): Description | undefined {
    const description = this.describeKind(violation, wave);
    const isCopy = violation.kind === 'uninitialized' && violation.use === 'copy-to-host' && !description?.kind;
    if (!description || isCopy) return description;
    return { ...description, backtraces: [...description.backtraces, ...this.launchBacktrace()] };
  }

  launchBacktrace(): Backtrace[] {
    return this.launch ? callBacktrace('launched', { stack: pythonStack(this.launch.stack) }) : [];
  }

  get words(): Words {
    return this.launch ? TRITON_WORDS : HIP_WORDS;
  }

  private describeKind(violation: Violation, wave: Wave | undefined): Description | undefined {
    switch (violation.kind) {
      case 'out-of-bounds':
      case 'use-after-free':
        return this.badAccess(violation, wave);
      case 'uninitialized':
        if (violation.origin?.isRacing) return this.replicaRaces.get(`${violation.origin.actor.stack}`);
        return 'holes' in violation && isPadding(this.symbols, violation.holes, violation.origin)
          ? undefined
          : this.uninitialized(violation, wave);
      case 'inactive-lane':
        return describeInactiveLane(violation, (action, actor) => this.backtrace(action, actor));
      case 'data-race': {
        const race = this.race(violation, wave);
        if (!race || !this.isTriton(violation.actor) || !readsReplica([violation, violation.other])) return race;
        const { actor } = violation.access.operation === 'read' ? violation : violation.other;
        this.replicaRaces.set(`${actor.stack}`, { ...race, kind: 'data-race', isCertain: true });
        return undefined;
      }
      case 'barrier-divergence':
        // Triton's branches are the whole program's. Its compiler keeps half of the waves a barrier ahead on purpose.
        if (this.isTriton(violation.actor)) return undefined;
        return describeDivergence(this, violation, (lane) => (wave ? this.parkedAt(wave, lane) : []));
      case 'missing-wait':
        return describeWait(this, violation, wave);
      case 'lost-atomic':
        return describeLostAtomic(this, violation, wave);
    }
  }

  backtrace(action: string, actor: Actor, suffix = ''): Backtrace {
    const stack = deviceStack(this.symbols, actor.stack);
    const title =
      stack.length > 0 ? `${action} by ${this.words.actor(actor)}${suffix}` : `${action} by a copy or a fill`;
    return { title, stack, block: actor.groupId, thread: actor.workItem };
  }

  /** Returns the stack at which a switched-off lane will resume. */
  parkedAt(wave: Wave, lane: number): SymbolizedFrame[] {
    const [{ module, offset }] = deviceStack(this.symbols, [wave.pc]);
    return framesOf(this.symbols, wave, lane).map(({ function: owner, position, pc }) => ({
      module,
      offset: offset + pc - wave.pc,
      function: owner?.name,
      position,
    }));
  }

  /** The source lines of `stacks` may name the variable. */
  describeAddress(
    { actor, access }: ObservedAccess,
    wave: Wave | undefined,
    stacks: readonly (readonly SymbolizedFrame[])[],
  ): AddressDescription {
    if (access.space === 'global') return this.globalAddress(access, stacks[0]);
    const isAtHand = wave && (access.space === 'local' || this.isStillOpen(actor, wave));
    const lane = actor.lane ?? (wave && lanesOf(activeLanes(wave))[0]) ?? 0;
    const variable = isAtHand && variableAt(this.symbols, wave, lane, access, stacks);
    return variable ? relativeToVariable(variable, access) : relativeToSegment(access);
  }

  /** A kernel that PyTorch has launched through HIP is known by its source. */
  private isTriton({ stack }: Actor): boolean {
    const isPython = ({ position }: SymbolizedFrame): boolean => position?.file.path.endsWith('.py') ?? false;
    return this.launch !== undefined || deviceStack(this.symbols, stack).some(isPython);
  }

  /** The program may have freed the block by the time that a copy is reported, and the words must not depend on that. */
  describeCopied(address: number, piece?: PieceInfo): AddressDescription {
    const access = { space: 'global', address: BigInt(address), bytes: 1, operation: 'read', piece } as const;
    const block = piece ? undefined : this.blocks.userBlockAt(address);
    return block?.isLive === false ? relativeToBlock({ ...block, isLive: true }, access) : this.globalAddress(access);
  }

  private globalAddress(
    access: Access,
    stack: readonly SymbolizedFrame[] = [],
    pointer?: () => number | undefined,
  ): AddressDescription {
    const frame = userFrame(stack);
    return describeGlobalAddress(this.blocks, this.symbols, access, {
      launch: this.launch,
      line: frame && sourceLineOf(frame),
      pointer,
    });
  }

  /** Tells whether the actor's frames are still on the stack, so that its private addresses mean the same now. */
  private isStillOpen({ stack, dispatchId }: Actor, wave: Wave): boolean {
    const calls = wave.calls().map(({ returnAddress }) => returnAddress);
    const then = stack.slice(1).reverse();
    return dispatchId === wave.dispatch.id && (then.length === 0 || then.every((each, depth) => each === calls[depth]));
  }

  private accessBacktrace({ actor, access }: ObservedAccess, action: string = access.operation): Backtrace {
    const space = access.space === 'global' ? '' : `${access.space}#`;
    return this.backtrace(action === 'atomic' ? 'atomic access' : action, actor, `, at ${space}${hex(access.address)}`);
  }

  private badAccess(
    violation: Of<'out-of-bounds' | 'use-after-free'>,
    wave: Wave | undefined,
  ): Description | undefined {
    const { access } = violation;
    // The instrument keeps only the innermost calls, so the wave gives a fuller stack.
    const backtrace = this.accessBacktrace(
      {
        access,
        actor: { ...violation.actor, stack: wave ? addressesOf(wave) : violation.actor.stack },
      },
      access.isFree ? 'freed again' : access.operation,
    );
    if (violation.kind === 'out-of-bounds' && violation.stray)
      return describeStray(this.symbols, violation.stray, accessText(access), backtrace);
    const block = access.space === 'global' ? this.blocks.userBlockAt(Number(access.address)) : undefined;
    if (block?.isLive && this.isTriton(violation.actor) && updatesLastWord(access, backtrace.stack, block)) {
      return undefined;
    }
    const { variable, segmentBytes } = violation.kind === 'out-of-bounds' ? violation : ({} as Of<'out-of-bounds'>);
    let target: AddressDescription;
    if (variable && variable.end !== OPEN_END) target = relativeToVariable(variable, access);
    else if (variable && BigInt.asIntN(32, access.address) < variable.start)
      target = relativeToVariable(variable, access);
    else if (access.space === 'global')
      target = this.globalAddress(access, backtrace.stack, () =>
        wave && !access.isFree
          ? pointerValue(this.symbols, wave, violation.actor.lane ?? 0, access.operation)
          : undefined,
      );
    else
      target = relativeToSegment(
        access,
        segmentBytes ?? (access.space === 'local' ? wave?.dispatch.localBytes : undefined),
      );
    const sizing = `The launch gives '${variable?.name}' its size, in bytes.`;
    const excess = Number(access.address) - (segmentBytes ?? 0);
    const overflows = access.space === 'private_lane' && !variable && wave?.depth && excess < OVERFLOW_BYTES;
    const end = Number(access.address) + access.bytes;
    if (this.launch && block?.isLive && end <= block.address + block.size) target = { ...target, hints: [NEGATIVE] };
    return {
      message: access.isFree ? freeText(violation.kind, target) : `${accessText(access)}, ${target.text}`,
      backtraces: [backtrace, ...target.backtraces],
      hints: variable?.end === OPEN_END ? [sizing] : overflows ? [OVERFLOWED] : target.hints,
    };
  }

  private uninitialized(violation: Of<'uninitialized'>, wave: Wave | undefined): Description {
    const origin = violation.origin && this.accessBacktrace(violation.origin, 'read, before any write,');
    const source = violation.origin && origin && this.describeAddress(violation.origin, wave, [origin.stack]);
    const earlier = origin && source ? [origin, ...source.backtraces] : [];
    if (violation.use !== 'copy-to-host') {
      const from = source ? `; it was read from ${source.name}` : '';
      const message = `an uninitialized value ${USES[violation.use]}${from}`;
      const needsBarrier = origin && violation.origin?.access.space === 'local' ? [origin.stack] : undefined;
      return { message, backtraces: [this.backtrace('used', violation.actor), ...earlier], hints: [], needsBarrier };
    }
    const block = this.blocks.userBlockAt(violation.address);
    const target = this.describeCopied(violation.address, violation.piece);
    const stack = violation.copy === undefined ? block?.copied?.stack : this.copyStack(violation.copy);
    const copied = stack ? callBacktrace('copied', { stack }) : [];
    const [first = { title: 'copied', stack: [] }, ...rest] = [...copied, ...earlier, ...target.backtraces];
    const amount = counted(violation.bytes, 'uninitialized byte');
    return {
      message: `${amount} ${violation.bytes === 1 ? 'is' : 'are'} copied to the host, starting ${target.text}`,
      backtraces: [
        first,
        ...rest.filter((each, index) => !rest.slice(0, index).some(({ stack }) => stack === each.stack)),
      ],
      hints: [],
    };
  }

  private race(violation: Of<'data-race'>, wave: Wave | undefined): Description | undefined {
    const [late, early] = [violation, violation.other].map(({ actor, access }) => {
      const atomic = isAtomic(access, deviceStack(this.symbols, actor.stack));
      const action = access.operation === 'atomic' ? 'atomic access' : `${atomic ? 'atomic ' : ''}${access.operation}`;
      return { atomic, action, actor, access };
    });
    if (late.atomic && early.atomic) return undefined;
    const [first, second] = [late.actor, early.actor];
    const otherLaunch = first.dispatchId !== second.dispatchId;
    const otherGroup = `${first.groupId}` !== `${second.groupId}`;
    const otherWave = first.indexInGroup !== second.indexInGroup;
    const whose = otherLaunch ? 'launch' : otherGroup ? 'group' : otherWave ? 'wave' : 'lane';
    const flag = otherLaunch ? undefined : flagUseIn(this.symbols, violation);
    if (flag === 'harmless') return undefined;
    const { noun, hints } = this.words.rivals[whose];
    const backtraces = [
      this.accessBacktrace(late, late.action),
      this.accessBacktrace(early, `earlier ${early.action}`),
    ] as const;
    const target = this.describeAddress(violation, wave, [backtraces[0].stack, backtraces[1].stack]);
    const rival = `${early.atomic ? 'an' : 'a'} ${early.action} by another ${noun}${whereText(backtraces[1].stack)}`;
    const message = `${late.action} of ${counted(late.access.bytes, 'byte')} races with ${rival}, ${target.text}`;
    const needsBarrier = whose === 'wave' ? backtraces.map(({ stack }) => stack) : undefined;
    return { needsBarrier, message, backtraces: [...backtraces, ...target.backtraces], hints, doubt: flag };
  }
}

function freeText(kind: Violation['kind'], { name, text }: AddressDescription): string {
  return kind === 'use-after-free'
    ? `free frees again ${name}`
    : `free is given a pointer that malloc did not return, ${text}`;
}

function accessText({ operation, bytes }: Access): string {
  return `${operation === 'atomic' ? 'atomic access' : operation} of ${counted(bytes, 'byte')}`;
}
