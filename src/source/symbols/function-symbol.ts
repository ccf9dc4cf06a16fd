import { lazy } from '../../common/collections.js';
import type { AddressRange } from '../../common/ranges.js';
import { At, Tag } from '../../dwarf/constants.js';
import type { Die } from '../../dwarf/die.js';
import {
  canonicalName,
  type NameParts,
  qualifiedName,
  splitName,
  withoutTemplateArguments,
} from '../../dwarf/names.js';
import type { FunctionType } from '../../dwarf/types.js';
import { demangle, withoutReturnType } from './demangle.js';
import { declarationPosition, type NamedRange, wasOptimized } from './image.js';
import type { CodeSymbols, FunctionSymbol, SourcePosition } from './model.js';

/** Since clang 21, an OpenCL kernel only calls a function of this prefix, which holds its body. */
export const OPENCL_BODY_PREFIX = '__clang_ocl_kern_imp_';

/** A function from the debug info, from the symbol table, or from both. */
export class DeviceFunction implements FunctionSymbol {
  readonly isInlined: boolean;
  readonly linkageName: string;
  readonly ranges: readonly AddressRange[];
  readonly entry: number;

  constructor(
    readonly code: CodeSymbols,
    readonly die: Die | undefined,
    symbol: NamedRange | undefined,
  ) {
    const { loadBias } = code;
    const ranges = die?.ranges ?? (symbol ? [symbol] : []);
    this.isInlined = die?.tag === Tag.inlinedSubroutine;
    this.linkageName = symbol?.name ?? die?.linkageName ?? die?.name ?? '??';
    this.ranges = ranges.map(({ start, end }) => ({ start: start + loadBias, end: end + loadBias }));
    this.entry =
      (die?.address(At.entryPc) ?? ranges.reduce((low, { start }) => Math.min(low, start), Infinity)) + loadBias;
  }

  get name(): string {
    const described = this.die && qualifiedName(this.die);
    return described === undefined ? demangle(this.linkageName) : asGdbSpells(described);
  }

  get signature(): string {
    if (!this.die) return this.name;
    return this.linkageName.startsWith('_Z') ? withoutReturnType(demangle(this.linkageName)) : this.name;
  }

  get isKernel(): boolean {
    return !this.isInlined && this.code.image.kernelNamed(this.linkageName) !== undefined;
  }

  get isOptimized(): boolean {
    return wasOptimized(this.isInlined ? this.code.functionAt(this.entry)?.die : this.die);
  }

  get bodyStart(): number {
    return this.afterPrologue();
  }

  get type(): FunctionType | undefined {
    return this.die && this.code.image.debugInfo()?.types.signatureOf(this.die);
  }

  get declaredAt(): SourcePosition | undefined {
    return this.die && declarationPosition(this.die);
  }

  private readonly afterPrologue = lazy((): number => {
    if (this.isInlined) return this.entry;
    const { image, loadBias } = this.code;
    const own = { start: this.entry - loadBias, end: this.ranges[0].end - loadBias };
    const marked = image
      .linesAround(own.start)
      ?.within(own)
      .find((span) => span.endsPrologue);
    return marked ? marked.start + loadBias : this.entry;
  });
}

/** clang writes `f<4U, float *>` where GDB shows `f<4u, float*>`. */
function asGdbSpells(name: string): string {
  return name.replace(/<.*>/, (list) =>
    list.replace(/(?<=\b\d+)[UL]+\b| (?=[*&])/g, (part) => part.trim().toLowerCase()),
  );
}

/** The demangler writes `float const*` where people write `const float *`. */
function canonicalParameters(parameters: string): string {
  return canonicalName(parameters.replace(/([(,])const ([^*&,()]+)/g, '$1$2 const')).replace('(void)', '()');
}

function matchesPath(wanted: readonly string[], path: readonly string[]): boolean {
  const isRooted = wanted[0] === '';
  const components = isRooted ? wanted.slice(1) : wanted;
  const skipped = path.length - components.length;
  if (skipped < 0 || (isRooted && skipped > 0)) return false;
  return components.every((component, index) => {
    const actual = path[skipped + index];
    return component === actual || component === withoutTemplateArguments(actual);
  });
}

/** Whether what a user typed names a function, by gdb's rules. */
export function namesFunction(wanted: NameParts, candidate: FunctionSymbol): boolean {
  const demangled = splitName(withoutReturnType(demangle(candidate.linkageName)));
  // The debug info and the demangler spell template arguments differently, and users copy from both.
  const paths = [demangled.path, ...(candidate.die ? [splitName(candidate.name).path] : [])];
  if (!paths.some((path) => matchesPath(wanted.path, path))) return false;
  if (wanted.parameters === undefined || demangled.parameters === undefined) return true;
  return demangled.parameters.startsWith(canonicalParameters(wanted.parameters));
}
