/** What the machine code tells that the debug info does not. Addresses are the file's own. */
import { cached } from '../../common/collections.js';
import { contains } from '../../common/ranges.js';
import { decode } from '../../isa/decode.js';
import type { Instruction } from '../../isa/instruction.js';
import { FIRST_ACCUMULATOR, STACK_POINTER } from '../../isa/registers.js';
import { runsCodeFor, TARGETS, type Target, type WaveSize } from '../../isa/targets.js';
import type { CodeImage, NamedRange } from '../symbols/image.js';
import { FlowGraph } from './flow-graph.js';
import { registersOf, signedImmediate, type Tracked, Tracker, VECTOR, writtenBy } from './tracker.js';

export const KERNEL_ID = 15;
export const RETURN_ADDRESS = 30;

/** Where a function keeps a register of its caller, from the instruction at `from` on. */
export type Save = { readonly from: number } & (
  | { readonly kind: 'stack'; readonly offset: number }
  | { readonly kind: 'lane'; readonly register: number; readonly lane: number }
);

export interface CallSite {
  /** Undefined for a call through a pointer. */
  readonly target?: NamedRange;

  /** By this number, a function that several kernels share looks up its shared variables. */
  readonly kernelId: Tracked;
}

/** An instruction that reaches shared memory, or hands out a pointer into it, and the constant part of the address. */
export interface LocalAccess {
  readonly address: number;
  readonly offset: number;
  readonly isExact: boolean;
  /** More than one variable's, where the compiler has merged accesses. 1 for a pointer that is only handed out. */
  readonly bytes: number;
  readonly isStore: boolean;
}

export interface FunctionFacts {
  /** The first instruction that writes each register. Registers are numbered as in the tracker. */
  readonly writes: ReadonlyMap<number, number>;
  /** The vector registers that hold spilled scalars, and so change in lanes that are off. */
  readonly laneSpills: ReadonlySet<number>;
  readonly saves: ReadonlyMap<number, Save>;
  /** By the address that they return to. Tail calls are included. */
  readonly calls: ReadonlyMap<number, CallSite>;
  readonly localAccesses: readonly LocalAccess[];
  readonly hasBarrier: boolean;
}

/** The registers that every release of the calling convention has a callee restore. */
function isCalleeSaved(key: number): boolean {
  const index = key - VECTOR;
  if (index < 0) return key >= RETURN_ADDRESS + 2 && key < 40;
  return index >= FIRST_ACCUMULATOR ? index >= FIRST_ACCUMULATOR + 32 : index >= 40 && (index - 40) % 16 < 8;
}

/** Those that some release does. A function that stores one of these on entry brings it back. */
export function mayBeCalleeSaved(key: number): boolean {
  return isCalleeSaved(key) || (key >= RETURN_ADDRESS && key < VECTOR);
}

const analyses = new WeakMap<CodeImage, Map<WaveSize, CodeAnalysis>>();

export function analysisOf(image: CodeImage, waveSize: WaveSize): CodeAnalysis {
  const bySize = analyses.get(image) ?? new Map<WaveSize, CodeAnalysis>();
  analyses.set(image, bySize);
  return cached(bySize, waveSize, () => new CodeAnalysis(image, waveSize));
}

/** Only code that has a wave is asked about, so its target is one that we run. */
export function targetOf(image: CodeImage): Target {
  const { processor } = image.codeObject.target;
  return TARGETS.find((target) => runsCodeFor(processor, target)) as Target;
}

export class CodeAnalysis {
  readonly target: Target;
  /** What the stack pointer advances by for each byte of a lane. */
  readonly stackScale: number;
  private readonly listings = new Map<NamedRange, Map<number, Instruction>>();
  private readonly flows = new Map<NamedRange, FlowGraph>();
  private readonly facts = new Map<NamedRange, FunctionFacts>();

  constructor(
    readonly image: CodeImage,
    private readonly waveSize: WaveSize,
  ) {
    this.target = targetOf(image);
    this.stackScale = this.target.hasArchitectedScratch ? 1 : waveSize;
  }

  instructionAt(address: number): Instruction | undefined {
    const owner = this.image.functionAt(address);
    return owner && this.listingOf(owner).get(address);
  }

  flowOf(owner: NamedRange): FlowGraph {
    return cached(this.flows, owner, () => new FlowGraph(this.listingOf(owner)));
  }

  factsOf(owner: NamedRange): FunctionFacts {
    return cached(this.facts, owner, () => this.study(owner));
  }

  /** The function and all that it calls, and whether one of them calls through a pointer. */
  reachedFrom(start: NamedRange): { readonly functions: ReadonlySet<NamedRange>; readonly isOpen: boolean } {
    const functions = new Set([start]);
    let isOpen = false;
    for (const each of functions) {
      for (const { target } of this.factsOf(each).calls.values()) {
        if (target) functions.add(target);
        else isOpen = true;
      }
    }
    return { functions, isOpen };
  }

  /** Whether a register may differ after a call. Without a callee, the calling convention answers. */
  clobbers(callee: NamedRange | undefined, key: number, seen = new Set<NamedRange>()): boolean {
    if (!callee) return !isCalleeSaved(key);
    if (seen.has(callee)) return false;
    seen.add(callee);
    const { saves, writes, calls } = this.factsOf(callee);
    if (saves.has(key)) return false;
    return writes.has(key) || [...calls.values()].some(({ target }) => this.clobbers(target, key, seen));
  }

  listingOf(owner: NamedRange): Map<number, Instruction> {
    return cached(this.listings, owner, () => {
      const bytes = this.image.read(owner.start, owner.end - owner.start) ?? Buffer.alloc(0);
      const code = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
      const listing = new Map<number, Instruction>();
      for (let offset = 0; offset < bytes.length; ) {
        const instruction = decode(this.target, this.waveSize, code, offset);
        if (instruction) listing.set(owner.start + offset, instruction);
        offset += instruction?.size ?? 4;
      }
      return listing;
    });
  }

  private study(owner: NamedRange): FunctionFacts {
    const isKernel = this.image.kernelNamed(owner.name) !== undefined;
    const tracker = new Tracker(this.stackScale);
    const facts = {
      writes: new Map<number, number>(),
      laneSpills: new Set<number>(),
      saves: new Map<number, Save>(),
      calls: new Map<number, CallSite>(),
      localAccesses: [] as LocalAccess[],
      hasBarrier: false,
    };
    for (const [address, instruction] of this.listingOf(owner)) {
      const next = address + instruction.size;
      facts.hasBarrier ||= instruction.name.startsWith('s_barrier');
      for (const [key, save] of isKernel ? [] : savesBy(instruction, tracker, next)) {
        if (!facts.saves.has(key)) facts.saves.set(key, save);
      }
      for (const key of writtenBy(instruction)) {
        if (!facts.writes.has(key)) facts.writes.set(key, address);
        if (instruction.name === 'v_writelane_b32') facts.laneSpills.add(key);
      }
      const call = this.callBy(instruction, tracker, next, owner);
      if (call) facts.calls.set(next, call);
      for (const { origin, offset } of localAddressesIn(instruction, tracker)) {
        // A function that several kernels share loads its addresses from a table.
        if (isKernel || origin !== 'loaded')
          facts.localAccesses.push({ address, offset, isExact: origin === 'constant', ...extentOf(instruction) });
      }
      tracker.step(instruction, address);
    }
    return facts;
  }

  private callBy(
    { name, operands, modifiers }: Instruction,
    tracker: Tracker,
    next: number,
    owner: NamedRange,
  ): CallSite | undefined {
    if (name !== 's_call_b64' && name !== 's_swappc_b64' && name !== 's_setpc_b64') return undefined;

    const { origin, offset } =
      name === 's_call_b64'
        ? { origin: 'constant', offset: next + 4 * signedImmediate(modifiers.simm16) }
        : tracker.value(operands.src0);
    if (name === 's_setpc_b64') {
      const returns = origin === RETURN_ADDRESS || registersOf(operands.src0)[0] === RETURN_ADDRESS;
      if (returns || (origin === 'constant' && contains(owner, offset))) return undefined;
    }
    return {
      target: origin === 'constant' ? this.image.functionAt(offset) : undefined,
      kernelId: tracker.register(KERNEL_ID),
    };
  }
}

function savesBy(instruction: Instruction, tracker: Tracker, from: number): [number, Save][] {
  const { name, operands } = instruction;
  const saved = ({ origin, offset }: Tracked, save: Save): [number, Save][] =>
    typeof origin === 'number' && offset === 0 && mayBeCalleeSaved(origin) ? [[origin, save]] : [];
  if (name === 'v_writelane_b32') {
    const [register] = registersOf(operands.dst);
    return saved(tracker.value(operands.src0), {
      kind: 'lane',
      from,
      register,
      lane: tracker.value(operands.src1).offset,
    });
  }
  const slot = tracker.spillSlot(instruction);
  if (slot?.origin !== STACK_POINTER) return [];
  return registersOf(operands.data0).flatMap((key, dword) =>
    saved(tracker.register(key), { kind: 'stack', from, offset: slot.offset + 4 * dword }),
  );
}

function extentOf({ name, encoding }: Instruction): Pick<LocalAccess, 'bytes' | 'isStore'> {
  const [, bits = '8'] = encoding === 'ds' ? (/_[biuf](\d+)(_d16\w*)?$/.exec(name) ?? []) : [];
  return { bytes: Number(bits) / 8, isStore: /^ds_(write|store)/.test(name) };
}

/** Arguments past these are rarely pointers. */
const POINTER_ARGUMENTS = Array.from({ length: 8 }, (_, index) => VECTOR + index);

function localAddressesIn({ name, encoding, operands, modifiers }: Instruction, tracker: Tracker): Tracked[] {
  const offset = modifiers.offset ?? 0;
  const plus = (base: Tracked, bytes: number): Tracked => ({ ...base, offset: base.offset + bytes });
  const pointerIn = (key: number | undefined): Tracked[] =>
    key !== undefined && tracker.register(key + 1).origin === 'local_aperture' ? [tracker.register(key)] : [];
  if (name === 's_swappc_b64') return POINTER_ARGUMENTS.flatMap(pointerIn);
  if (encoding === 'flat') {
    const stored = registersOf(operands.data0).length === 2 ? pointerIn(registersOf(operands.data0)[0]) : [];
    return [...pointerIn(registersOf(operands.vaddr)[0]).map((base) => plus(base, offset)), ...stored];
  }
  if (encoding !== 'ds' || !operands.vaddr || /permute|swizzle/.test(name)) return [];
  const base = tracker.value(operands.vaddr);
  if (!/(read|write|xchg)2|2addr/.test(name)) return [plus(base, offset)];
  const stride = (name.endsWith('64') ? 8 : 4) * (/st(ride)?64/.test(name) ? 64 : 1);
  return [plus(base, (offset & 0xff) * stride), plus(base, (offset >> 8) * stride)];
}
