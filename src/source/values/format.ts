/** A whole value as text, laid out as GDB does it. */

import { UserError } from '../../common/user-error.js';
import {
  type ArrayType,
  type BaseClass,
  type PointerType,
  type RecordType,
  type StaticMember,
  sizeOf,
  type Type,
  underlying,
} from '../../dwarf/types.js';
import type { Contents } from '../frames/model.js';
import { pythonText } from '../tensors/text.js';
import { plainType } from './hip-types.js';
import { asMdspan, elementAt, type Mdspan } from './mdspans.js';
import { asMemberPointer, memberPointerText } from './member-pointers.js';
import { declaredMembers } from './members.js';
import type { FormatLetter, Presentation, PrintSettings, Store, Value } from './model.js';
import { basePart, realObject, staticMemberOf } from './objects.js';
import { addressText, isNull } from './pointers.js';
import { type MdspanPresentation, presentationOf } from './presentations.js';
import { letterText, plainScalarText, symbolicAddress } from './scalar-text.js';
import { asSmallFloats, smallFloatsText } from './small-floats.js';
import { cStringText, readCString, stringText } from './strings.js';
import { typeName } from './type-names.js';
import { asArray, asRecord, asReference, byteSize, isCharacter, isIntegral, isSigned, sizedInteger } from './types.js';
import {
  addressOf,
  contentsOf,
  elementOf,
  fetched,
  integerValue,
  memberOf,
  memoryValue,
  referent,
  targetOf,
} from './value.js';

const DEEPEST_PRESENTATIONS = 20;
/** The extents of an mdspan that is not constructed yet can be anything, so even `unlimited` has an end. */
const MOST_ELEMENTS = 1_000_000;

const RADIX_LETTERS: Readonly<Record<number, FormatLetter | undefined>> = { 8: 'o', 16: 'x' };

/** As `print` shows it, which puts the type before a pointer or a reference. */
export function printedText(store: Store, declared: Value, settings: PrintSettings, letter?: FormatLetter): string {
  if (declared.python) return pythonText(declared.python, { store, settings, letter, form: 'full' });
  const value = (settings.printObject && withRealType(store, declared)) || declared;
  const text = new Formatter(store, settings, letter).outermost(value);
  const { kind } = underlying(value.type);
  const isPlainPointer = kind === 'pointer' && 'rs'.includes(letter ?? 's') && !isCharPointer(value.type);
  const showsType =
    (isPlainPointer || asReference(value.type) || value !== declared) && !/^<(optimized|unavailable)/.test(text);
  return showsType ? `(${typeName(value.type)}) ${text}` : text;
}

/** An object, or a pointer or a reference to one, as the class that the object was made as. */
function withRealType(store: Store, value: Value): Value | undefined {
  const bare = underlying(value.type);
  try {
    if (!('target' in bare)) return realObject(store, value);
    const real = realObject(store, memoryValue(bare.target, targetOf(store, value)));
    return real && integerValue({ ...bare, target: real.type }, addressOf(real)?.offset ?? 0);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** As `info locals` shows it. */
export function valueText(store: Store, value: Value, settings: PrintSettings, letter?: FormatLetter): string {
  if (value.python) return pythonText(value.python, { store, settings, letter, form: 'line' });
  return new Formatter(store, settings, letter).outermost(value);
}

/** As a frame line shows an argument: anything but a scalar is `...`. */
export function summaryText(store: Store, value: Value, settings: PrintSettings): string {
  const shown = plainType(asReference(value.type)?.target ?? value.type);
  const { printFrameArguments: which } = settings;
  if (which === 'none') return '...';
  const isNumber = !settings.printRawValues && asSmallFloats(shown)?.count === 1;
  if (which === 'all' || isNumber || !(asRecord(shown) || asArray(shown))) return valueText(store, value, settings);
  const mayBePresented = !settings.printRawValues && (asMdspan(shown) ?? store.printerFor?.(shown));
  const isPresented = mayBePresented && !asReference(value.type) && presentationOf(store, value);
  return isPresented ? valueText(store, value, { ...settings, printMaxDepth: 0 }) : '...';
}

function unqualified(type: Type): Type {
  return type.kind === 'qualified' ? unqualified(type.target) : type;
}

function isCharPointer(type: Type): boolean {
  const pointer = unqualified(type);
  const target = pointer.kind === 'pointer' ? unqualified(pointer.target) : undefined;
  return target?.kind === 'base' && target.name === 'char';
}

function sameBytes(bytes: Uint8Array | undefined, first: number, second: number, size: number): boolean {
  for (let index = 0; bytes && index < size; index++) {
    if (bytes[first + index] !== bytes[second + index]) return false;
  }
  return true;
}

/** With a `depth` to indent by, each item gets a line. */
function braced(items: readonly string[], rest: string, depth?: number): string {
  if (depth === undefined) return `{${items.join(', ')}${rest}}`;
  const newLine = `\n${'  '.repeat(depth)}`;
  return `{${newLine}  ${items.join(`,${newLine}  `)}${rest}${newLine}}`;
}

class Formatter {
  private readonly openStatics = new Set<string>();
  private readonly virtualBases = new Set<string>();
  private openPresentations = 0;

  constructor(
    private readonly store: Store,
    private readonly settings: PrintSettings,
    private readonly letter: FormatLetter | undefined,
  ) {}

  outermost(value: Value, depth = 0): string {
    const whole = fetched(this.store, value);
    const text = this.text(whole, depth);
    if (!asReference(whole.type) || text.startsWith('<')) return text;
    const target = this.guarded(() => this.text(fetched(this.store, referent(this.store, whole)), depth));
    return text ? `${text}: ${target}` : target;
  }

  private guarded(show: () => string): string {
    try {
      return show();
    } catch (error) {
      if (error instanceof UserError) return `<error reading variable: ${error.message}>`;
      throw error;
    }
  }

  private get formats(): FormatLetter | undefined {
    return this.letter === 's' || this.letter === 'r' ? undefined : this.letter;
  }

  private text(value: Value, depth: number): string {
    const bare = underlying(plainType(value.type));
    if (value.unavailable) return '<unavailable>';
    if (value.place?.kind === 'optimized_out') return '<optimized out>';
    if (bare.kind === 'void') return 'void';
    if (bare.kind === 'function') return this.functionText(value);
    const contents = contentsOf(this.store, value);
    const isAggregate = bare.kind === 'array' || 'members' in bare;
    const { bytes, missing } = contents;
    if (missing?.some(Boolean) && (!isAggregate || missing.every((mask) => mask === 0xff))) return '<optimized out>';
    const presented = this.presented({ ...value, contents }, contents, depth);
    if (presented !== undefined) return presented;
    if (bare.kind === 'array') return this.array(value, bare, contents, depth);
    if ('members' in bare) return this.record(value, bare, depth);
    if ('target' in bare) return this.pointer(value, bare, bytes);
    const memberPointer = this.formats ? undefined : asMemberPointer(bare);
    if (memberPointer) return memberPointerText(this.store, memberPointer, bytes);
    const followsRadix = bare.kind === 'base' && isIntegral(bare) && !('fields' in bare);
    const letter = this.formats ?? (followsRadix ? RADIX_LETTERS[this.settings.outputRadix] : undefined);
    return letter ? letterText(this.store, bytes, bare, letter) : plainScalarText(bytes, bare);
  }

  /** Undefined for a value that shows its members or its own number. */
  private presented(value: Value, { bytes, missing }: Contents, depth: number): string | undefined {
    if (this.settings.printRawValues || this.letter === 'r') return undefined;
    const presentation = presentationOf(this.store, value);
    if (presentation) return this.presentation(presentation, depth);
    const floats = missing?.some(Boolean) ? undefined : asSmallFloats(value.type);
    if (!floats) return undefined;
    if (!this.formats) return smallFloatsText(floats, bytes);
    const storage = asRecord(value.type)?.members[0];
    return storage && this.text(memberOf(value, storage), depth);
  }

  private presentation(presentation: Presentation | MdspanPresentation, depth: number): string {
    const { summary, hasChildren } = presentation;
    // A printer may stand for another value, which may have the same printer.
    if (this.openPresentations >= DEEPEST_PRESENTATIONS) return '...';
    this.openPresentations++;
    const heading = summary === undefined ? undefined : this.part(summary, depth);
    const children = (): string => {
      if (depth >= this.settings.printMaxDepth) return '{...}';
      return 'mdspan' in presentation ? this.elements(presentation.mdspan, depth) : this.children(presentation, depth);
    };
    const body = hasChildren ? this.guarded(children) : undefined;
    this.openPresentations--;
    return [heading, body].filter((text) => text !== undefined).join(' = ');
  }

  private part(value: Value | string, depth: number): string {
    return typeof value === 'string' ? value : this.guarded(() => this.outermost(value, depth));
  }

  private children(presentation: Presentation, depth: number): string {
    const { printElements, printPretty, printArray, printArrayIndexes } = this.settings;
    const { hint } = presentation;
    const children = presentation.children(0, printElements + 1);
    const texts = children.slice(0, printElements).map(({ value }) => this.part(value, depth + 1));
    const items = texts.flatMap((text, index) => {
      if (hint === 'map') return index % 2 ? [] : `[${text}] = ${texts[index + 1] ?? ''}`;
      if (hint === 'array') return printArrayIndexes ? `[${index}] = ${text}` : text;
      return `${children[index].name} = ${text}`;
    });
    const rest = children.length > printElements ? '...' : '';
    return braced(items, rest, (hint === 'array' ? printArray : printPretty) ? depth : undefined);
  }

  /** `print elements` limits the elements of all rows together. */
  private elements(mdspan: Mdspan, depth: number): string {
    let left = Math.min(this.settings.printElements, MOST_ELEMENTS);
    const slice = (indices: readonly bigint[]): string => {
      const extent = mdspan.extents[indices.length];
      if (extent === undefined) {
        left--;
        return this.text(fetched(this.store, elementAt(mdspan, indices)), depth + 1);
      }
      const items: string[] = [];
      while (items.length < extent && left > 0) items.push(slice([...indices, BigInt(items.length)]));
      return braced(items, items.length < extent ? '...' : '');
    };
    return slice([]);
  }

  private functionText(value: Value): string {
    const address = addressOf(value);
    const type = value.overloads?.[0].type === undefined ? '<text variable, no debug info>' : typeName(value.type);
    return `{${value.overloads ? type : typeName(value.type)}} ${address ? symbolicAddress(this.store, address) : ''}`;
  }

  private pointer(value: Value, type: PointerType, bytes: Uint8Array): string {
    const address = targetOf(this.store, value);
    const { printAddress, printSymbol, printElements } = this.settings;
    if (type.kind !== 'pointer') return printAddress ? `@${addressText(address)}` : '';
    if (this.formats) return letterText(this.store, bytes, type, this.formats);
    const symbol =
      printSymbol || underlying(type.target).kind === 'function' ? this.store.symbolAt(address) : undefined;
    const string =
      isCharacter(type.target) && !isNull(address) ? readCString(this.store, address, printElements) : undefined;
    const parts = [
      printAddress && addressText(address),
      symbol && `<${symbol}>`,
      string && cStringText(string, this.settings),
    ];
    return parts.filter(Boolean).join(' ');
  }

  private array(value: Value, type: ArrayType, { bytes, missing }: Contents, depth: number): string {
    const { count = 0, element } = type;
    const size = byteSize(element);
    const address = addressOf(value);
    if (count > 0 && sizeOf(element) === undefined) return '<incomplete type>';
    if (count === 0 || size === 0) return address ? this.flexibleArray(value, type) : '{}';
    const isText = isCharacter(element) && !this.formats;
    if (isText && type.vectorSize === undefined && !missing?.some(Boolean)) {
      const end = this.settings.printNullStop ? bytes.indexOf(0) : bytes.indexOf(0, count - 1);
      return stringText(end < 0 ? bytes : bytes.subarray(0, end), this.settings);
    }
    if (depth >= this.settings.printMaxDepth) return '{...}';

    const shownType = isText && type.vectorSize !== undefined ? sizedInteger(1, isSigned(element)) : element;
    const { printElements, printRepeats, printArray, printArrayIndexes } = this.settings;
    const same = (a: number, b: number): boolean =>
      sameBytes(bytes, a * size, b * size, size) && sameBytes(missing, a * size, b * size, size);
    const items: string[] = [];
    let index = 0;
    for (let shown = 0; index < count && shown < printElements; ) {
      let run = 1;
      while (Number.isFinite(printRepeats) && index + run < count && same(index, index + run)) run++;
      const label = printArrayIndexes ? `[${index}] = ` : '';
      const text = label + this.text({ ...elementOf(value, index), type: shownType }, depth + 1);
      const folds = run > printRepeats;
      items.push(folds ? `${text} <repeats ${run} times>` : text);
      index += folds ? run : 1;
      shown += folds ? printRepeats : 1;
    }
    return braced(items, index < count ? '...' : '', printArray ? depth : undefined);
  }

  /** An array of unknown length prints as the pointer that it decays to. */
  private flexibleArray(value: Value, type: ArrayType): string {
    const address = addressOf(value);
    if (!address) return '{}';
    const text = symbolicAddress(this.store, address);
    if (!isCharacter(type.element)) return text;
    return `${text} ${cStringText(readCString(this.store, address, this.settings.printElements), this.settings)}`;
  }

  private record(value: Value, type: RecordType, depth: number): string {
    if (type.size === undefined) return '<incomplete type>';
    if (depth >= this.settings.printMaxDepth) return '{...}';
    const part = (inner: Value): string => this.guarded(() => this.text(inner, depth + 1));
    const bases = type.bases
      .filter((base) => base.offset !== undefined || this.isFirstOf(value, base))
      .map((base) => `<${typeName(base.type)}> = ${this.guarded(() => part(basePart(this.store, value, base)))}`);
    const shown = declaredMembers(type).filter((member) => this.settings.printStaticMembers || !('position' in member));
    const fields = shown.map((member) =>
      'position' in member
        ? `static ${member.name} = ${this.staticMember(type, member, depth)}`
        : `${member.name ? `${member.name} = ` : ''}${part(memberOf(value, member))}`,
    );
    if (!this.settings.printPretty) {
      return `{${[...bases, ...(fields.length ? fields : ['<No data fields>'])].join(', ')}}`;
    }
    const newLine = `\n${'  '.repeat(depth + 1)}`;
    const inherited = bases.map((base) => `${newLine}${base}, `).join('');
    if (fields.length === 0) return `{${inherited}<No data fields>}`;
    const heading = type.bases.length ? `${newLine}members of ${type.name}:` : '';
    return `{${inherited}${heading}${newLine}${fields.join(`,${newLine}`)}\n${'  '.repeat(depth)}}`;
  }

  /** All the classes that inherit a virtual base share it, and only the first shows it. */
  private isFirstOf(object: Value, base: BaseClass): boolean {
    const key = this.guarded(() => {
      const address = addressOf(basePart(this.store, object, base));
      return `${typeName(base.type)} ${address ? addressText(address) : this.virtualBases.size}`;
    });
    return !this.virtualBases.has(key) && Boolean(this.virtualBases.add(key));
  }

  private staticMember(owner: RecordType, declared: StaticMember, depth: number): string {
    const qualified = `${owner.name}::${declared.name}`;
    if (this.openStatics.has(qualified)) return '<same as static member of an already seen type>';
    this.openStatics.add(qualified);
    const member = staticMemberOf(this.store, owner, declared);
    const text = member ? this.guarded(() => this.text(fetched(this.store, member), depth + 1)) : '<optimized out>';
    this.openStatics.delete(qualified);
    return text;
  }
}
