/**
 * Numbers the code objects and source lines of a profile, over all its processes, and says what lies at a code offset.
 */

import { createHash } from 'node:crypto';
import type { CodeObject } from '../../binary/code-object.js';
import { cached } from '../../common/collections.js';
import type { Instruction } from '../../isa/instruction.js';
import { analysisOf } from '../../source/machine-code/code-analysis.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { deviceStack, isInToolchain, nearnessToUser, userFrame } from '../../source/stacks/symbolize.js';
import { programSymbols, readSymbols } from '../../source/symbols/index.js';
import type { CodeSymbols, FunctionSymbol, SourcePosition } from '../../source/symbols/model.js';
import { statementsAround } from '../../source/symbols/statements.js';
import { TritonCode } from '../../source/triton/code.js';
import { CODE_OBJECT_STRIDE, type CodeOffset, type FunctionFacts } from '../contract.js';

export interface Line {
  readonly position: SourcePosition;
  readonly function?: string;
}

export function keyOfPosition({ file, line }: SourcePosition): string {
  return `${line} ${file.path}`;
}

function onlyEndsWave(listing: ReadonlyMap<number, Instruction>, address: number): boolean {
  const { name = '', size = 0 } = listing.get(address) ?? {};
  return name === 's_endpgm' || (/^s_(nop|wait|sendmsg)/.test(name) && onlyEndsWave(listing, address + size));
}

export class CodeIndex {
  /** A line's number is its index here. The toolchain's lines are left out. */
  readonly lines: Line[] = [];
  private readonly lineNumbers = new Map<string, number>();
  private readonly codes: CodeSymbols[] = [];
  private readonly codeNumbers = new Map<string, number>();
  private readonly facts = new Map<CodeOffset, FunctionFacts>();
  private readonly stacks = new Map<CodeOffset, readonly SymbolizedFrame[]>();

  constructor(private readonly warn: (message: string) => void) {}

  /** Returns the code offset of the object's address 0, which is the same for the same bytes. */
  add(codeObject: CodeObject): CodeOffset {
    const digest = createHash('sha256').update(codeObject.source.read()).digest('hex');
    return (
      cached(this.codeNumbers, digest, () => this.codes.push(readSymbols(codeObject, this.warn)) - 1) *
      CODE_OBJECT_STRIDE
    );
  }

  /** Describes the function around a code offset, or else only the instruction there. */
  factsAt(codeOffset: CodeOffset): FunctionFacts {
    const [code, address] = this.locate(codeOffset);
    const owner = code.image.functionAt(address);
    if (!owner) return { start: codeOffset, end: codeOffset + 1, statements: [], callRanks: new Map() };
    const toCodeOffset = codeOffset - address;
    return cached(this.facts, owner.start + toCodeOffset, () => {
      const listing = analysisOf(code.image, 64).listingOf(owner);
      const calls = [...listing]
        .filter(([, { name }]) => /^s_(swappc|call)_/.test(name))
        .map(([at]) => at + toCodeOffset);
      const rankOf = (frame: SymbolizedFrame | undefined): number => (frame ? nearnessToUser(frame) : 0);
      return {
        start: owner.start + toCodeOffset,
        end: owner.end + toCodeOffset,
        statements: (statementsAround(code.image, address)?.starts ?? []).map((start) => ({
          start: start + toCodeOffset,
          lines: this.linesAt(code, start),
          onlyEndsWave: onlyEndsWave(listing, start),
        })),
        callRanks: new Map(calls.map((call) => [call, rankOf(userFrame(this.stackAt(call)))])),
      };
    });
  }

  /** Gives a number to every line that has a statement, whether or not a wave has come there. */
  numberAllLines(): void {
    for (const code of this.codes.filter(({ hasDebugInfo }) => hasDebugInfo)) {
      for (const { start } of code.image.functions()) {
        for (const address of statementsAround(code.image, start)?.starts ?? []) this.linesAt(code, address);
      }
    }
  }

  functionAt(codeOffset: CodeOffset): FunctionSymbol | undefined {
    const [code, address] = this.locate(codeOffset);
    return code.functionAt(address);
  }

  /** Returns the user's frame that an instruction counts for. `call` is the call that led to its function. */
  frameOf(codeOffset: CodeOffset, call?: CodeOffset): SymbolizedFrame | undefined {
    const own = this.stackAt(codeOffset);
    const frame = userFrame(call === undefined ? own : [...own, ...this.stackAt(call)]);
    const [code, address] = this.locate(codeOffset);
    const isOnNoLine = frame === own[0] && !code.image.linesAround(address)?.exactlyAt(address);
    return frame && isOnNoLine ? { ...frame, position: undefined } : frame;
  }

  private locate(codeOffset: CodeOffset): [CodeSymbols, number] {
    return [this.codes[Math.floor(codeOffset / CODE_OBJECT_STRIDE)], codeOffset % CODE_OBJECT_STRIDE];
  }

  private stackAt(codeOffset: CodeOffset): readonly SymbolizedFrame[] {
    const [code, address] = this.locate(codeOffset);
    return cached(this.stacks, codeOffset, () => deviceStack(programSymbols([code]), [address]));
  }

  /** A statement of an inlined function is also one of each line that it was inlined into. */
  private linesAt(code: CodeSymbols, address: number): number[] {
    return code.levelsAt(address).flatMap(({ position, function: { name, declaredAt } }) => {
      if (!position || isInToolchain({ position })) return [];
      // The code at a Triton kernel's `def` is for firmware that cannot preload arguments, and never runs.
      if (code instanceof TritonCode && position.line === declaredAt?.line) return [];
      return cached(this.lineNumbers, keyOfPosition(position), () => this.lines.push({ position, function: name }) - 1);
    });
  }
}
