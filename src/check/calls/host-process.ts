/** Reads the memory and the files of a live process, for the checks of its calls. */

import { ElfFile, SegmentType } from '../../binary/elf.js';
import { Source } from '../../binary/source.js';
import { cached } from '../../common/collections.js';
import { readProcess } from '../../common/libc.js';
import { contains } from '../../common/ranges.js';
import { At, Tag } from '../../dwarf/constants.js';
import { DebugInfo } from '../../dwarf/debug-info.js';
import type { Die } from '../../dwarf/die.js';
import { Sections } from '../../dwarf/sections.js';
import { type FileMapping, fileMappings } from '../../runtime/process-memory.js';
import { isRuntimeFile } from '../../source/stacks/host-stacks.js';
import { ifReadable } from '../../source/stacks/readable.js';
import { wasOptimized } from '../../source/symbols/image.js';
import type { HostCode } from './result-use.js';

const PAGE_BYTES = 4096;
const MOST_NAME_BYTES = 4096;
const DW_OP_REG_RBP = 0x56;
const DW_OP_CALL_FRAME_CFA = 0x9c;
const DW_OP_FBREG = 0x91;
const LEA = 0x8d;
const CALL = 0xe8;
const CALL_BYTES = 5;
/** The keys are the ModRM bytes that mean an offset from `rbp`. */
const DISPLACEMENT_BYTES: Readonly<Record<number, number>> = { 69: 1, 133: 4 };

/** This is an address in the file's own terms. */
interface FileAddress {
  readonly elf: ElfFile;
  readonly address: number;
}

function signedLeb(bytes: Buffer): number {
  const value = bytes.reduceRight((sum, byte) => sum * 128 + (byte & 127), 0);
  return bytes[bytes.length - 1] & 64 ? value - 128 ** bytes.length : value;
}

/** Looks for the bytes of `lea OFFSET(%rbp), REGISTER`, wherever the instructions may begin. */
function addressesTaken(code: Buffer): number[] {
  return [...code.keys()].flatMap((at) => {
    const size = code[at] === LEA ? DISPLACEMENT_BYTES[code[at + 1] & 0xc7] : undefined;
    return size && at + 2 + size <= code.length ? [code.readIntLE(at + 2, size)] : [];
  });
}

function tailCallsOf(scope: Die, symbol: string): Die[] {
  if (scope.flag(At.callTailCall)) return scope.reference(At.callOrigin)?.name === symbol ? [scope] : [];
  return scope.children.flatMap((child) => tailCallsOf(child, symbol));
}

export class HostProcess implements HostCode {
  private mappings: readonly FileMapping[] = [];
  private readonly files = new Map<string, ElfFile | undefined>();
  private readonly debugInfo = new Map<ElfFile, DebugInfo>();

  constructor(readonly pid: number) {}

  read(address: number, bytes: number): Buffer {
    const buffer = Buffer.alloc(bytes);
    if (!Number.isSafeInteger(address)) return buffer.subarray(0, 0);
    if (readProcess(this.pid, address, buffer)) return buffer;
    const start = buffer.subarray(0, PAGE_BYTES - (address % PAGE_BYTES));
    return readProcess(this.pid, address, start) ? start : buffer.subarray(0, 0);
  }

  textAt(address: number): string {
    return this.read(address, MOST_NAME_BYTES).toString().split('\0')[0];
  }

  /** Leaves out the frames of wavebreak's libraries and of HIP. */
  programReturns(callers: readonly number[]): number[] {
    const first = callers.findIndex((address) => !isRuntimeFile(this.mappingAt(address)?.path ?? ''));
    return first < 0 ? [] : callers.slice(first);
  }

  /**
   * A function that ends in a call jumps to it, and leaves no frame. Returns what the return address would have been, if
   * the call before `returnAddress` is of such a function, and that has just one jump to `symbol`.
   */
  lostReturn(returnAddress: number, symbol: string): number | undefined {
    const call = this.read(returnAddress - CALL_BYTES, CALL_BYTES);
    const entry = call[0] === CALL && call.length === CALL_BYTES ? returnAddress + call.readInt32LE(1) : undefined;
    const found = entry === undefined ? undefined : this.inFile(entry);
    const callee = found && ifReadable(() => this.infoOf(found.elf).functionAt(found.address));
    const [jump, ...others] = callee ? tailCallsOf(callee, symbol) : [];
    const pc = jump?.address(At.callPc);
    const end = pc === undefined ? jump?.address(At.callReturnPc) : pc + 1;
    return entry && found && end && others.length === 0 ? end + entry - found.address : undefined;
  }

  symbolAt(address: number): string | undefined {
    const found = this.inFile(address);
    return (
      found && ifReadable(() => found.elf.symbols)?.find(({ value, size }) => size && value === found.address)?.name
    );
  }

  isPrivateSlot(pc: number, offset: number): boolean {
    const found = this.inFile(pc);
    return (found && ifReadable(() => this.hasPrivateSlot(found, pc, offset))) ?? false;
  }

  private hasPrivateSlot({ elf, address }: FileAddress, pc: number, offset: number): boolean {
    const scopes = this.infoOf(elf).scopesAt(address);
    const base = scopes[0]?.expressionAt(At.frameBase)?.[0];
    if ((base !== DW_OP_REG_RBP && base !== DW_OP_CALL_FRAME_CFA) || wasOptimized(scopes[0])) return false;
    // The return address and the old rbp lie between the two bases.
    const fromBase = base === DW_OP_REG_RBP ? offset : offset - 16;
    const isVariable = scopes
      .flatMap((scope) => scope.childrenTagged(Tag.variable))
      .some((variable) => {
        const location = variable.expressionAt(At.location);
        if (location?.[0] !== DW_OP_FBREG || signedLeb(location.subarray(1)) !== fromBase) return false;
        return /^(hipError_t|int)$/.test(variable.reference(At.type)?.name ?? '');
      });
    const taken = scopes[0].ranges.flatMap(({ start, end }) =>
      addressesTaken(this.read(start + pc - address, end - start)),
    );
    // clang's own slots lie below all objects, and any other may be a member of one.
    return isVariable ? !taken.includes(offset) : taken.every((start) => start > offset);
  }

  private infoOf(elf: ElfFile): DebugInfo {
    return cached(this.debugInfo, elf, () => new DebugInfo(new Sections((name) => elf.sectionData(name))));
  }

  private mappingAt(address: number): FileMapping | undefined {
    const find = (): FileMapping | undefined => this.mappings.find((mapping) => contains(mapping, address));
    if (!find()) this.mappings = fileMappings(this.pid);
    return find();
  }

  /** The loader moves all of a file's segments alike, so the first gives the distance. */
  private inFile(given: number): FileAddress | undefined {
    const path = this.mappingAt(given)?.path;
    const first = this.mappings.find((each) => each.path === path);
    if (!first) return undefined;
    const elf = cached(this.files, first.path, () => ifReadable(() => new ElfFile(Source.fromFile(first.path))));
    const segment = ifReadable(() => elf?.segments)?.find(({ type }) => type === SegmentType.load);
    return elf && segment && { elf, address: given - first.start + segment.address };
  }
}
