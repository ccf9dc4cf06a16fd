/** The syntax of MI's records. */

export type Field = string | number | Fields | readonly Field[];

export interface Fields {
  /** One that is undefined is left out. */
  readonly [name: string]: Field | undefined;
}

/** The records in a list that gdb has answered with. */
export function recordsOf(field: Field | undefined): Fields[] {
  return Array.isArray(field) ? field.filter((item) => typeof item === 'object' && !Array.isArray(item)) : [];
}

const ESCAPES: Readonly<Record<string, string>> = {
  '\n': 'n',
  '\t': 't',
  '\r': 'r',
  '\x1b': 'e',
  '"': '"',
  '\\': '\\',
};

/** As in gdb, all but printable ASCII is escaped, byte by byte. */
function cString(text: string): string {
  const bytes = Buffer.from(text).toString('latin1');
  const escapeOf = (byte: string): string => `\\${ESCAPES[byte] ?? byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return `"${bytes.replace(/[^ -~]|["\\]/g, escapeOf)}"`;
}

/** The lists whose items have a name, and that name. */
const ITEM_NAMES: Readonly<Record<string, (item: Field) => string | false>> = {
  stack: () => 'frame',
  'stack-args': () => 'frame',
  children: () => 'child',
  body: () => 'bkpt',
  'thread-ids': () => 'thread-id',
  args: (item) => typeof item === 'string' && 'name',
  locals: (item) => typeof item === 'string' && 'name',
  asm_insns: (item) => typeof item === 'object' && 'line_asm_insn' in item && 'src_and_asm_line',
};

/** Older versions of MI break their own grammar in two places, and their clients count on it. */
export class Writer {
  listsLocations: boolean;
  listsScripts: boolean;

  constructor(version: number) {
    this.listsLocations = version >= 3;
    this.listsScripts = version >= 4;
  }

  /** `head` is the token, the record's sign and its class: `12^done`. */
  record(head: string, fields: Fields = {}): void {
    this.line([head, ...this.results(fields)].join(','));
  }

  stream(sign: '~' | '@' | '&', text: string): void {
    for (const part of text.match(/[^\n]*\n|[^\n]+/g) ?? []) this.line(sign + cString(part));
  }

  prompt(): void {
    this.line('(gdb) ');
  }

  private line(text: string): void {
    process.stdout.write(`${text}\n`);
  }

  private results(fields: Fields): string[] {
    return Object.entries(fields).flatMap(([name, field]) => (field === undefined ? [] : this.result(name, field)));
  }

  private result(name: string, field: Field): string {
    if (name !== 'bkpt' || this.listsLocations) return `${name}=${this.value(field, name)}`;
    const { locations = [], ...breakpoint } = field as Fields;
    return `${name}=${[breakpoint, ...(locations as Fields[])].map((each) => this.value(each)).join(',')}`;
  }

  private value(field: Field, name = ''): string {
    if (typeof field !== 'object') return cString(String(field));
    if (!Array.isArray(field)) return `{${this.results(field as Fields).join(',')}}`;
    const items = field.map((item: Field) => {
      const itemName = Object.hasOwn(ITEM_NAMES, name) && ITEM_NAMES[name](item);
      return itemName ? this.result(itemName, item) : this.value(item);
    });
    const isTuple = name === 'thread-ids' || (name === 'script' && !this.listsScripts);
    return isTuple ? `{${items.join(',')}}` : `[${items.join(',')}]`;
  }
}
