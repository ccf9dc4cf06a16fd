/** Answers the instruments of all of a run's processes, and merges what they report. */

import type { CodeObject } from '../../binary/code-object.js';
import { cached } from '../../common/collections.js';
import { hex } from '../../common/hex.js';
import { UserError } from '../../common/user-error.js';
import type { InstrumentStop } from '../../gpu/contract.js';
import type { Target } from '../../isa/targets.js';
import type { Client } from '../../runtime/contract.js';
import { mappedFiles } from '../../runtime/process-memory.js';
import { codeObjectsFor } from '../../runtime/target-choice.js';
import { lanesOf } from '../../source/lanes.js';
import type { FunctionSymbol } from '../../source/symbols/model.js';
import { TritonCode } from '../../source/triton/code.js';
import { CODE_OBJECT_STRIDE, type CodeOffset, type KernelCounts, statementsIn, type ToCounter } from '../contract.js';
import { addCounts, noCounts } from '../counts.js';
import { segmentBytesOf } from '../memory-model.js';
import type { CoveredLine, KernelProfile, LineProfile } from '../model.js';
import { CodeIndex, keyOfPosition } from './code-index.js';

/** This gathers what the devices have reported of one kernel. */
interface KernelParts {
  readonly kernel: FunctionSymbol | undefined;
  readonly target: Target;
  readonly parts: KernelCounts[];
}

function compare<T>(a: T, b: T): number {
  return a < b ? -1 : Number(a > b);
}

export class Profiler {
  private readonly codeIndex: CodeIndex;
  private readonly filesRead = new Set<string>();
  private readonly reports = new Map<string, KernelParts>();

  constructor(private readonly warn: (message: string) => void) {
    this.codeIndex = new CodeIndex(warn);
  }

  /** The client's device must have been started `withCounter`. */
  follow(client: Client): void {
    const { device } = client;
    const tell = (message: ToCounter): void => device.tellInstrument(message);
    client.observe({
      codeLoaded: ({ isInternal, range, codeObject, loadBias }) => {
        if (!isInternal) tell({ kind: 'loaded', range, toCodeOffset: this.codeIndex.add(codeObject) - loadBias });
      },
      codeUnloaded: ({ range }) => tell({ kind: 'unloaded', range }),
    });
    device.on('instrumentMessage', (message) => {
      for (const counts of message as KernelCounts[]) this.take(counts, device.target);
    });
  }

  /** HIP loads code only when a kernel in it is launched, and the lines of the rest must count as missed. */
  cover(codeObjects: readonly CodeObject[]): void {
    for (const code of codeObjects) if (code.elf.section('.debug_line')) this.codeIndex.add(code);
  }

  coverFilesOf({ pid, device: { target } }: Client): void {
    for (const path of pid === undefined ? [] : mappedFiles(pid)) {
      const key = `${target.name} ${path}`;
      if (this.filesRead.has(key)) continue;
      this.filesRead.add(key);
      try {
        this.cover(codeObjectsFor(path, target));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        this.warn(`${error.message}. Its lines are left out`);
      }
    }
  }

  /** Answers the question that the instrument stopped for. The caller resumes the device. */
  answer({ device }: Client, { message }: InstrumentStop): void {
    device.tellInstrument({ kind: 'facts', facts: this.codeIndex.factsAt(message as CodeOffset) } satisfies ToCounter);
  }

  /** The kernels with the most instructions come first. They are complete once every device has closed. */
  kernels(): KernelProfile[] {
    return Array.from(this.reports.values(), (reports) => this.merge(reports)).sort(
      (a, b) => b.counts.instructions - a.counts.instructions || compare(a.name, b.name),
    );
  }

  /** Returns every line that has a statement, ordered by path and line. */
  coverage(): CoveredLine[] {
    const entered = this.entered([...this.reports.values()].flatMap(({ parts }) => parts));
    this.codeIndex.numberAllLines();
    return this.codeIndex.lines
      .map(({ position }, line) => ({ position, workItems: entered.get(line) ?? 0 }))
      .sort(({ position: a }, { position: b }) => compare(a.file.path, b.file.path) || a.line - b.line);
  }

  /** Kernels of one name are merged if they come from one line or, without debug info, from one code object. */
  private take(counts: KernelCounts, target: Target): void {
    const kernel = this.codeIndex.functionAt(counts.entry);
    const origin = kernel?.declaredAt ? keyOfPosition(kernel.declaredAt) : counts.entry;
    const key = JSON.stringify([kernel?.linkageName, origin, target.name, counts.waveSize]);
    cached(this.reports, key, () => ({ kernel, target, parts: [] })).parts.push(counts);
  }

  private entered(parts: readonly KernelCounts[]): Map<number, number> {
    const entered = new Map<number, number>();
    const add = (line: number, workItems: number): void => void entered.set(line, (entered.get(line) ?? 0) + workItems);
    for (const [line, workItems] of parts.flatMap((part) => [...part.entered])) add(line, workItems);
    for (const span of parts.flatMap(({ unfinishedSpans }) => unfinishedSpans)) {
      const statements = statementsIn(this.codeIndex.factsAt(span.first), span);
      for (const line of new Set(statements.flatMap(({ lines }) => lines)))
        add(line, lanesOf(span.lanes & ~(span.entered.get(line) ?? 0n)).length);
    }
    return entered;
  }

  /** A Triton kernel is compiled for one size of work-group. */
  private programsOf({ entry, workItems }: KernelCounts): number {
    const [kernel] = this.codeIndex.functionAt(entry)?.code.image.codeObject.kernels ?? [];
    return workItems / (kernel?.maxGroupSize ?? 1);
  }

  private merge({ kernel, target, parts }: KernelParts): KernelProfile {
    const lines = new Map<string, LineProfile>();
    const lineOf = ({ position, function: name }: Pick<LineProfile, 'position' | 'function'>): LineProfile =>
      cached(lines, position ? keyOfPosition(position) : `in ${name}`, () => ({
        position,
        function: name,
        counts: noCounts(),
      }));
    const total = noCounts();
    for (const { codeOffset, call, counts } of parts.flatMap(({ instructions }) => instructions)) {
      addCounts(lineOf(this.codeIndex.frameOf(codeOffset, call) ?? {}).counts, counts);
      addCounts(total, counts);
    }
    for (const [line, workItems] of this.entered(parts)) lineOf(this.codeIndex.lines[line]).workItems = workItems;

    const fileOrder = ({ position }: LineProfile): string =>
      !position ? '2' : position.file.path === kernel?.declaredAt?.file.path ? '0' : `1${position.file.path}`;
    const sum = (field: 'dispatches' | 'waves' | 'workItems'): number =>
      parts.reduce((before, part) => before + part[field], 0);
    const [{ entry, waveSize }] = parts;
    return {
      name: kernel?.name ?? hex(entry % CODE_OBJECT_STRIDE),
      ...{ target: target.name, waveSize, segmentBytes: segmentBytesOf(target) },
      ...{ dispatches: sum('dispatches'), waves: sum('waves'), workItems: sum('workItems') },
      programs:
        kernel?.code instanceof TritonCode ? parts.reduce((all, part) => all + this.programsOf(part), 0) : undefined,
      counts: total,
      lines: [...lines.values()].sort(
        (a, b) => compare(fileOrder(a), fileOrder(b)) || (a.position?.line ?? 0) - (b.position?.line ?? 0),
      ),
    };
  }
}
