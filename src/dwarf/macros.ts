/** The preprocessor's macros, from `.debug_macro` or the older `.debug_macinfo`. clang writes them with `-fdebug-macro`. */
import { cached } from '../common/collections.js';
import { At, Form } from './constants.js';
import type { Unit } from './die.js';
import { errors } from './errors.js';
import type { FileName } from './line-table.js';

export interface Macro {
  readonly name: string;
  /** Undefined for a macro that takes no arguments. */
  readonly parameters?: readonly string[];
  readonly body: string;
  /** Undefined for one from the compiler or the command line. */
  readonly file?: FileName;
  readonly line: number;
}

const Entry = {
  end: 0,
  define: 1,
  undefine: 2,
  startFile: 3,
  endFile: 4,
  defineStrp: 5,
  undefineStrp: 6,
  import: 7,
  defineStrx: 11,
  undefineStrx: 12,
} as const;
const DEFINITION = /^([^ (]+)(?:\(([^)]*)\))? ?(.*)$/s;
const DEEPEST_IMPORTS = 16;

/** Entries are numbered in the order in which the preprocessor met them. */
export class MacroTable {
  /** An `#undef` has no macro. */
  private readonly changes = new Map<string, { readonly number: number; readonly macro?: Macro }[]>();
  /** For the first inclusion of each file, its own entries. The last stands for its end. */
  private readonly entries = new Map<string, { readonly number: number; readonly line: number }[]>();
  private readonly open: { readonly file?: FileName; readonly entries: { number: number; line: number }[] }[] = [];
  private count = 0;

  constructor(private readonly unit: Unit) {
    const [current, old] = [At.macros, At.macroInfo].map((attribute) => unit.root().number(attribute));
    if (current !== undefined) unit.sections.salvage(() => this.read('.debug_macro', current));
    else if (old !== undefined) unit.sections.salvage(() => this.read('.debug_macinfo', old));
  }

  get isEmpty(): boolean {
    return this.changes.size === 0;
  }

  /** The macro that a name stands for at the start of a line. */
  at(name: string, path: string, line: number): Macro | undefined {
    const changes = this.changes.get(name);
    const now = changes && (this.entries.get(path)?.find((entry) => entry.line >= line)?.number ?? this.count);
    return changes?.findLast(({ number }) => number < (now ?? 0))?.macro;
  }

  private read(section: string, offset: number, depth = 0): void {
    const { unit } = this;
    const cursor = unit.cursor(section, offset);
    const hasHeader = section === '.debug_macro';
    const flags = hasHeader ? cursor.unsigned(3) >> 16 : 0;
    const offsetSize = flags & 1 ? 8 : 4;
    if (flags & 2) cursor.skip(offsetSize);
    for (let kind = cursor.byte(); kind !== Entry.end; kind = cursor.byte()) {
      if (kind === Entry.endFile) {
        this.note(Number.POSITIVE_INFINITY);
        this.open.pop();
      } else if (kind === Entry.import && depth < DEEPEST_IMPORTS) {
        this.read(section, cursor.unsigned(offsetSize), depth + 1);
      } else if (kind === Entry.startFile) {
        this.note(cursor.uleb());
        this.enter(unit.lineTable()?.files[cursor.uleb()]);
      } else if (kind === Entry.define || kind === Entry.undefine) {
        this.change(cursor.uleb(), cursor.string(), kind === Entry.define);
      } else if (kind === Entry.defineStrp || kind === Entry.undefineStrp) {
        this.change(cursor.uleb(), unit.stringOf(Form.strp, cursor.unsigned(offsetSize)), kind === Entry.defineStrp);
      } else if (kind === Entry.defineStrx || kind === Entry.undefineStrx) {
        this.change(cursor.uleb(), unit.stringOf(Form.strx, cursor.uleb()), kind === Entry.defineStrx);
      } else throw errors.unsupported(`a macro entry of kind ${kind}`);
    }
  }

  private note(line: number): void {
    this.open.at(-1)?.entries.push({ number: this.count, line });
    this.count++;
  }

  private enter(file: FileName | undefined): void {
    const entries: { number: number; line: number }[] = [];
    this.open.push({ file, entries });
    if (file && !this.entries.has(file.path)) this.entries.set(file.path, entries);
  }

  private change(line: number, text: string, defines: boolean): void {
    const [, name = '', list, body = ''] = DEFINITION.exec(text) ?? [];
    const parameters = list?.split(',').map((each) => each.trim());
    const file = line > 0 ? this.open.at(-1)?.file : undefined;
    const macro = defines ? { name, parameters: parameters?.filter(Boolean), body, file, line } : undefined;
    cached(this.changes, name, () => []).push({ number: this.count, macro });
    this.note(line);
  }
}

const tables = new WeakMap<Unit, MacroTable>();

export function macrosOf(unit: Unit): MacroTable {
  return cached(tables, unit, () => new MacroTable(unit));
}
