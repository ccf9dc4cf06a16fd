/** Describes an address by the block or variable that lies at it or near it. */

import { demangle } from '../../binary/demangle.js';
import { ARENA_ADDRESS, ARENA_BYTES, isInArena, withoutAlias } from '../../common/addresses.js';
import { counted } from '../../common/counted.js';
import { hex } from '../../common/hex.js';
import { STORAGE_GAP_BYTES, type TritonLaunch } from '../../runtime/triton/model.js';
import { deviceStack, isInToolchain, whereText } from '../../source/stacks/symbolize.js';
import { elementText, tensorNear } from '../../source/stacks/tensor-elements.js';
import type { ProgramSymbols } from '../../source/symbols/model.js';
import type { Access, VariableBounds } from '../contract.js';
import { OPEN_END } from '../evidence/variables.js';
import type { Backtrace } from '../findings/model.js';
import { type BlockRegistry, type Call, gapTo, type KnownBlock } from '../host/blocks.js';
import type { PieceInfo } from '../pool-contract.js';
import { explainByOverflow, type Overflow } from './overflows.js';

const NULL_PAGE_BYTES = 1 << 16;
/** A variable, or one of the runtime's blocks, says nothing about an address that is further away than this. */
const CLOSE_BYTES = 1 << 13;

/** No red zone is longer. */
const FAR_BYTES = 1 << 22;

const ONLY_NEAREST = 'That block is only the nearest. The code does not show which one the pointer came from.';
const FAR_FROM_TENSORS = 'A stride or an index may be wrong, or an offset may have overflowed 32 bits.';

const LEFT_PIECE = 'The address lies in another piece of the pool, but its pointer leads into this one.';

export const UNORDERED_FREE =
  'Free the block on the stream that uses it, or make the free wait for an event after the use.';
const UNORDERED = {
  free: {
    summary: 'the kernel is not ordered before the free',
    hint: UNORDERED_FREE,
  },
  allocation: {
    summary: 'the kernel is not ordered after the allocation',
    hint: "Make the kernel's stream wait for an event after the allocation. Until then the block may have an earlier owner.",
  },
};

/** These say how a block came and went, where the words are not `allocated` and `freed`. */
const VERBS: Partial<Record<NonNullable<KnownBlock['noun']>, readonly [string, string]>> = {
  pool: ['created', 'destroyed'],
  mapping: ['mapped', 'unmapped'],
  'registered range': ['registered', 'unregistered'],
};

const VARIABLE_NOUNS = { global: 'device variable', local: '__shared__ variable', private_lane: 'local variable' };
const SEGMENT_NOUNS = { local: 'shared memory', private_lane: 'private memory' };

export interface AddressDescription {
  /** An example is `4 bytes after a 400-byte block allocated at main.hip:31`. */
  readonly text: string;
  /** This names the block or variable alone, as in `a 400-byte block allocated at main.hip:31`. */
  readonly name: string;
  /** These show where the block was allocated and freed. */
  readonly backtraces: readonly Backtrace[];
  readonly hints: readonly string[];
}

function nowhere(name: string, ...hints: string[]): AddressDescription {
  return { text: `at ${name}`, name, backtraces: [], hints };
}

function relativeTo(start: number, size: number, access: Access, name: string): AddressDescription {
  return { text: relation(start, size, access, name), name, backtraces: [], hints: [] };
}

function relation(start: number, size: number, { address, bytes, space }: Access, name: string): string {
  // A negative index wraps around in 32 bits.
  const offset = Number(space === 'global' ? address : BigInt.asIntN(32, address)) - start;
  if (offset < 0) return `${counted(-offset, 'byte')} before ${name}`;
  if (offset >= size) return `${counted(offset - size, 'byte')} after ${name}`;
  const excess = offset + bytes - size;
  return excess > 0 ? `ending ${counted(excess, 'byte')} after ${name}` : `${counted(offset, 'byte')} into ${name}`;
}

export function callBacktrace(verb: string, { function: name, stack }: Call): Backtrace[] {
  const frames = stack.frames();
  return frames.length > 0 ? [{ title: `${verb}${name ? ` by ${name}` : ''}`, stack: frames }] : [];
}

function verbsOf({ noun }: KnownBlock): readonly [string, string] {
  return (noun && VERBS[noun]) ?? ['allocated', 'freed'];
}

function blockName(known: KnownBlock): string {
  const { size, argument, variable, noun, isStorage, isUserBlock, isLive, allocated, freed } = known;
  if (variable) return `the ${size}-byte __managed__ variable '${demangle(variable)}'`;
  if (isStorage) return `the ${size}-byte storage of a tensor${isLive ? '' : ' that has been freed'}`;
  if (argument) return `the ${size}-byte buffer of ${argument}`;
  const block = `${/^(8|1[18](\d{3})*$)/.test(String(size)) ? 'an' : 'a'} ${size}-byte ${noun === 'piece' || noun === 'pool' ? noun : noun ? 'range' : 'block'}`;
  if (!isUserBlock) return `${block} of the runtime's`;
  const [made, gone] = [allocated, isLive ? undefined : freed].map((call) => call && whereText(call.stack.frames()));
  const [came, went] = verbsOf(known);
  return `${block}${made ? ` ${came}${made}` : ''}${gone === undefined ? '' : `${made ? ' and' : ''} ${went}${gone}`}`;
}

export function relativeToBlock(block: KnownBlock, access: Access): AddressDescription {
  const [came, went] = verbsOf(block);
  const freed = block.freed && !block.isLive ? callBacktrace(went, block.freed) : [];
  const backtraces = block.isUserBlock && !block.variable ? [...freed, ...callBacktrace(came, block.allocated)] : [];
  return { ...relativeTo(block.address, block.size, access, blockName(block)), backtraces };
}

/** `line` is the source of the access. Of a wide access that leaves the storage, the first element outside is named. */
function relativeToTensor(block: KnownBlock, access: Access, launch: TritonLaunch, line?: string): AddressDescription {
  const [first, end] = [Number(access.address), block.address + block.size];
  const address = first < end && first + access.bytes > end ? end : first;
  const tensor = block.isStorage && block.isLive ? tensorNear(launch, block, address, line) : undefined;
  if (!tensor) return relativeToBlock(block, access);
  return { text: `at ${elementText(tensor, address)}`, name: `\`${tensor.name}\``, backtraces: [], hints: [] };
}

export function relativeToVariable({ name, start, end }: VariableBounds, access: Access): AddressDescription {
  const noun = end === OPEN_END ? 'extern __shared__ array' : `${end - start}-byte ${VARIABLE_NOUNS[access.space]}`;
  return relativeTo(start, end - start, access, `the ${noun} '${name}'`);
}

/** Describes an address in shared or private memory. Pass `segmentBytes` if the access is outside the segment. */
export function relativeToSegment(access: Access, segmentBytes?: number): AddressDescription {
  const noun = SEGMENT_NOUNS[access.space as keyof typeof SEGMENT_NOUNS];
  if (segmentBytes === undefined) return nowhere(`address ${hex(access.address)} of ${noun}`);
  const owner = access.space === 'local' ? "work-group's" : "work-item's";
  return relativeTo(0, segmentBytes, access, `the ${owner} ${counted(segmentBytes, 'byte')} of ${noun}`);
}

function deviceVariableNear(symbols: ProgramSymbols, address: number): VariableBounds | undefined {
  const all = symbols.codeObjects.flatMap(({ image, loadBias }) =>
    image.objects().map(({ name, start, end }) => ({ name, start: start + loadBias, end: end + loadBias })),
  );
  const gap = ({ start, end }: VariableBounds): number => gapTo(start, end - start - 1, address);
  const [nearest] = all
    .filter((each) => gap(each) < CLOSE_BYTES && each.end > each.start && !/\.kd$|^__/.test(each.name))
    .sort((a, b) => gap(a) - gap(b));
  return nearest && { ...nearest, name: demangle(nearest.name) };
}

function relativeToOverflow({ block, summary, hint }: Overflow, access: Access): AddressDescription {
  const described = relativeToBlock(block, access);
  return { ...described, text: summary ? `${described.text}: ${summary}` : described.text, hints: [hint] };
}

/** The piece comes with the access, since its memory may have been cut anew by now. */
function relativeToPiece(
  blocks: BlockRegistry,
  symbols: ProgramSymbols,
  access: Access,
  piece: PieceInfo,
): AddressDescription {
  const onDevice = (addresses: readonly number[]): Call => {
    const frames = deviceStack(symbols, addresses);
    const own = frames.findIndex((frame) => !isInToolchain(frame));
    const name = frames[own - 1]?.function?.replace(/\(.*/, '');
    return {
      function: name,
      stack: { files: [], frames: () => frames.slice(Math.max(own, 0)), entry: () => undefined },
    };
  };
  const block = blocks.ofPiece(piece, onDevice);
  const described = relativeToBlock(block, access);
  if (piece.isPool) return { ...described, text: `${described.text}, where no piece lies` };
  if (piece.unordered) {
    const { summary, hint } = UNORDERED[piece.unordered];
    return { ...described, text: `${described.text}: ${summary}`, hints: [hint] };
  }
  if (!piece.isLeft) return described;
  const overflow = explainByOverflow(blocks, access, { block, pointer: piece.address });
  return overflow?.summary ? relativeToOverflow(overflow, access) : { ...described, hints: [LEFT_PIECE] };
}

/** What the source or the launch adds to an address. `pointer` gives the pointer that it was made from. */
export interface AddressContext {
  readonly launch?: TritonLaunch;
  readonly line?: string;
  pointer?(): number | undefined;
}

/** The nearest block may have nothing to do with an address. `isFar` says that none is close. */
function relativeToOrigin(
  blocks: BlockRegistry,
  access: Access,
  pointer: number | undefined,
  isFar: boolean,
): AddressDescription | undefined {
  const block = pointer === undefined ? undefined : blocks.userBlockAt(pointer);
  const origin = block && pointer !== undefined ? { block, pointer } : undefined;
  const overflow = origin || isFar ? explainByOverflow(blocks, access, origin) : undefined;
  return overflow ? relativeToOverflow(overflow, access) : block && relativeToBlock(block, access);
}

export function describeGlobalAddress(
  blocks: BlockRegistry,
  symbols: ProgramSymbols,
  access: Access,
  { launch, line, pointer }: AddressContext = {},
): AddressDescription {
  if (access.piece) return relativeToPiece(blocks, symbols, access, access.piece);
  const address = withoutAlias(Number(access.address));
  if (address !== Number(access.address) && blocks.nearest(address, (_, gap) => gap < CLOSE_BYTES))
    return describeGlobalAddress(blocks, symbols, { ...access, address: BigInt(address) });
  if (Math.abs(Number(BigInt.asIntN(64, access.address))) < NULL_PAGE_BYTES) {
    return nowhere(`address ${hex(access.address)}, through a null pointer`);
  }
  const isPassed = (block: KnownBlock): boolean => !launch || tensorNear(launch, block, address) !== undefined;
  const block = blocks.nearest(
    address,
    (each, gap) => (each.isUserBlock && each.isLive && isInArena(each.address) && isPassed(each)) || gap < CLOSE_BYTES,
  );
  const gap = block ? gapTo(block.address, block.size, address) : Infinity;
  const variable = deviceVariableNear(symbols, address);
  if (variable && gapTo(variable.start, variable.end - variable.start, address) < gap) {
    return relativeToVariable(variable, access);
  }
  const fromOrigin =
    launch || gap === 0 ? undefined : relativeToOrigin(blocks, access, pointer?.(), gap >= CLOSE_BYTES);
  if (fromOrigin) return fromOrigin;
  if (launch) {
    if (block && gap < STORAGE_GAP_BYTES) return relativeToTensor(block, access, launch, line);
    return nowhere(`address ${hex(access.address)}, far from every tensor`, FAR_FROM_TENSORS);
  }
  if (block && (gap < CLOSE_BYTES || gapTo(ARENA_ADDRESS, ARENA_BYTES, address) < ARENA_BYTES))
    return { ...relativeToBlock(block, access), hints: gap < FAR_BYTES ? [] : [ONLY_NEAREST] };
  const hint = 'A kernel reaches host memory only if it is pinned, managed or registered, or under HSA_XNACK=1.';
  return nowhere(`address ${hex(access.address)}, where the device has no block`, hint);
}
