/** Python's objects as text. A tensor always comes with its type and shape, as in `float32[2, 2] [[1.0, 2.0], ...]`. */

import { toLittleEndian } from '../../common/bytes.js';
import { hex } from '../../common/hex.js';
import { attemptNow } from '../../common/user-error.js';
import type { FormatLetter, PrintSettings, Store } from '../values/model.js';
import { letterText } from '../values/scalar-text.js';
import { FLOAT64, INT32, INT64, isTrue } from './dtypes.js';
import { rowOf } from './indexing.js';
import type { Constant, Dtype, Element, PassedTensor, PythonObject, PythonValue, TensorView, Tuple } from './model.js';
import { holds } from './objects.js';
import { pointeeIn, pointeeOf, pointeeText, pointerText, targetOfPointers } from './pointers.js';
import { countOf, elementsOf, gathered, onlyElement, typeText } from './tensor.js';

/** `print` shows a value in `full`, `info locals` on one `line`, and a frame's arguments are `brief`. */
export type Form = 'full' | 'line' | 'brief';

export interface TextRequest {
  readonly store: Store;
  readonly settings: PrintSettings;
  readonly letter?: FormatLetter;
  readonly form: Form;
}

const LINE_WIDTH = 100;
/** As in PyTorch, a summary has this many positions at each end of an axis. */
const EDGE_ITEMS = 3;
const ELEMENTS_ON_A_LINE = 8;
/** Even `unlimited` has an end. */
const MOST_SHOWN = 1_000_000;
/** A list of variables is shown at each stop, so there a larger tensor is not searched for NaNs. */
const MOST_SURVEYED = 2 ** 20;

/** As Python spells a float. A narrow one gets the fewest digits that tell it from every other `float32`. */
export function floatRepr(value: number, dtype: Dtype = FLOAT64): string {
  if (Number.isNaN(value)) return 'nan';
  if (value < 0 || Object.is(value, -0)) return `-${floatRepr(-value, dtype)}`;
  if (!Number.isFinite(value)) return 'inf';
  let shortest = value;
  for (let digits = 1; dtype !== FLOAT64 && digits <= 9; digits++) {
    shortest = Number(value.toPrecision(digits));
    if (Math.fround(shortest) === value) break;
  }
  if (shortest !== 0 && (shortest < 1e-4 || shortest >= 1e16))
    return shortest.toExponential().replace(/e([-+])(\d)$/, (_, sign, digit) => `e${sign}0${digit}`);
  return Number.isInteger(shortest) ? `${shortest}.0` : String(shortest);
}

export function elementText(element: Element, dtype: Dtype): string {
  if (typeof element === 'number') return floatRepr(element, dtype);
  return dtype.kind === 'bool' ? (element ? 'True' : 'False') : dtype.kind === 'pointer' ? hex(element) : `${element}`;
}

function stringRepr(text: string): string {
  const escaped = JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"');
  return text.includes("'") && !text.includes('"') ? `"${escaped}"` : `'${escaped.replaceAll("'", "\\'")}'`;
}

export function pythonText({ object, passed }: PythonValue, request: TextRequest): string {
  return new Writer(passed, request).text(object, request.form);
}

/** The rows of a tensor, in which `undefined` stands for those that are left out. */
type Rows = string | readonly (Rows | undefined)[];

class Writer {
  constructor(
    private readonly passed: readonly PassedTensor[],
    private readonly request: TextRequest,
  ) {}

  text(object: PythonObject, form: Form): string {
    switch (object.kind) {
      case 'constant':
        return this.constant(object);
      case 'dtype':
        return object.dtype.name;
      case 'opaque':
        return object.text;
      case 'unavailable':
        return `<${object.reason}>`;
      case 'tuple':
        return this.tuple(object, form === 'full' ? 'line' : form);
      case 'tensor':
        if (object.shape.length > 0) return this.tensor(object, form);
        if (object.dtype.kind !== 'pointer' || this.letterFor(object.dtype)) return this.element(object);
        return this.pointer(BigInt(onlyElement(object)), object.passed, form);
    }
  }

  private letterFor({ kind }: Dtype): FormatLetter | undefined {
    const { letter, settings } = this.request;
    if (letter && letter !== 'r' && letter !== 's' && !(letter === 'f' && kind === 'float')) return letter;
    return kind === 'int' ? ({ 8: 'o', 16: 'x' } as const)[settings.outputRadix as 8 | 16] : undefined;
  }

  private constant({ value }: Constant): string {
    if (typeof value === 'string') return stringRepr(value);
    if (value === null) return 'None';
    if (typeof value === 'boolean') return value ? 'True' : 'False';
    const dtype = typeof value === 'number' ? FLOAT64 : holds(INT32, value) ? INT32 : INT64;
    const letter = this.letterFor(dtype);
    if (!letter || letter === 'f') return elementText(value, dtype);
    if (typeof value === 'number')
      return letterText(this.request.store, new Uint8Array(Float64Array.of(value).buffer), dtype.type, letter);
    // An integer of any size fits, with a bit to spare for its sign.
    const size = holds(INT64, value) ? dtype.size : Math.ceil((value.toString(2).length + 1) / 8);
    return letterText(this.request.store, toLittleEndian(value, size), dtype.type, letter);
  }

  private tuple({ items, type, fields }: Tuple, form: Form): string {
    if (form === 'brief' && fields) return `${type ?? ''}(...)`;
    const { printElements } = this.request.settings;
    const texts = items
      .slice(0, printElements)
      .map((item, index) => (fields ? `${fields[index]}=` : '') + this.text(item, form));
    const inside = [...texts, ...(items.length > printElements ? ['...'] : [])].join(', ');
    if (type === 'list') return `[${inside}]`;
    return `${type ?? ''}(${inside}${items.length === 1 && !fields ? ',' : ''})`;
  }

  private pointer(address: bigint, own: PassedTensor | undefined, form: Form): string {
    const pointee = pointeeOf(this.passed, Number(address), own) ?? (own && pointeeIn(own, Number(address)));
    if (!pointee || form === 'brief') return hex(address);
    const type = typeText(pointee.passed.tensor);
    return `${hex(address)} <${pointeeText(pointee)}${pointee.indices ? ' of' : ', outside'} ${type}>`;
  }

  private element(scalar: TensorView, target?: PassedTensor): string {
    const { dtype } = scalar;
    const letter = this.letterFor(dtype);
    if (letter) return letterText(this.request.store, gathered(scalar), dtype.type, letter);
    const element = onlyElement(scalar);
    return dtype.kind === 'pointer' ? pointerText(this.passed, BigInt(element), target) : elementText(element, dtype);
  }

  private tensor(tensor: TensorView, form: Form): string {
    const type = typeText(tensor);
    if (form === 'brief') return `${type} [...]`;
    const count = countOf(tensor.shape);
    if (count === 0) return `${type} []`;
    const limit = Math.min(this.request.settings.printElements, form === 'full' ? MOST_SHOWN : ELEMENTS_ON_A_LINE);
    const shownWith = (edge: number): number => countOf(tensor.shape.map((size) => Math.min(size, 2 * edge)));
    let edge = count > limit ? EDGE_ITEMS : count;
    while (edge > 1 && shownWith(edge) > limit) edge--;
    const target = tensor.dtype.kind === 'pointer' ? targetOfPointers(this.passed, tensor) : undefined;
    const rows = this.rows(tensor, edge, target);
    const remark =
      shownWith(edge) < count && (form === 'full' || count <= MOST_SURVEYED) ? this.remark(tensor, target) : '';
    const line = `${type} ${onOneLine(rows)}${remark}`;
    if (form === 'line' || (tensor.shape.length === 1 && line.length <= LINE_WIDTH)) return line;
    const width = [rows as unknown]
      .flat(tensor.shape.length)
      .reduce<number>((most, text) => Math.max(most, `${text ?? ''}`.length), 0);
    return `${type}${remark}\n${asBlock(rows, tensor.shape.length, 1, width)}`;
  }

  private rows(tensor: TensorView, edge: number, target?: PassedTensor): Rows {
    const [size] = tensor.shape;
    if (size === undefined) return this.element(tensor, target);
    const run = (from: number, length: number): Rows[] =>
      Array.from({ length }, (_, index) => this.rows(rowOf(tensor, from + index), edge, target));
    return size <= 2 * edge ? run(0, size) : [...run(0, edge), undefined, ...run(size - edge, edge)];
  }

  /** Tells of what a summary could hide. */
  private remark(tensor: TensorView, target?: PassedTensor): string {
    const { kind } = tensor.dtype;
    const count = countOf(tensor.shape);
    const at = kind !== 'int' && attemptNow(() => elementsOf(tensor));
    if (!at) return '';
    const tally = (test: (element: Element) => boolean): number => {
      let found = 0;
      for (let index = 0; index < count; index++) if (test(at(index))) found++;
      return found;
    };
    if (kind === 'bool') return ` <${tally(isTrue)} of ${count} True>`;
    const tallies: [number, string][] = target
      ? [[tally((address) => !pointeeIn(target, Number(address)).indices), `outside ${target.name}`]]
      : [
          [tally(Number.isNaN), 'nan'],
          [tally((element) => Math.abs(Number(element)) === Number.POSITIVE_INFINITY), 'inf'],
        ];
    const parts = tallies.filter(([found]) => found > 0).map((part) => part.join(' '));
    return parts.length > 0 ? ` <${parts.join(', ')}>` : '';
  }
}

function onOneLine(rows: Rows | undefined): string {
  return typeof rows === 'object' ? `[${rows.map(onOneLine).join(', ')}]` : (rows ?? '...');
}

/** Each row has lines of its own, and its elements are padded to `width`. */
function asBlock(rows: Rows | undefined, rank: number, indent: number, width: number): string {
  if (typeof rows !== 'object') return rows?.padStart(width) ?? '...';
  const parts = rows.map((row) => asBlock(row, rank - 1, indent + 1, width));
  if (rank > 1) return `[${parts.join(`,${'\n'.repeat(Math.min(rank - 1, 2))}${' '.repeat(indent)}`)}]`;
  const fitting = Math.max(Math.floor((LINE_WIDTH - indent) / (width + 2)), 1);
  // With a power of two on each line, an index is easy to count out.
  const perLine =
    rows.includes(undefined) || parts.length <= fitting ? parts.length : 2 ** Math.floor(Math.log2(fitting));
  const separator = (index: number): string => (index % perLine ? ', ' : `,\n${' '.repeat(indent)}`);
  return `[${parts.map((part, index) => (index > 0 ? separator(index) : '') + part).join('')}]`;
}
