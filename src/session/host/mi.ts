/** The syntax of gdb's machine interface. */

export type MiValue = string | MiTuple | MiValue[];

export interface MiTuple {
  readonly [name: string]: MiValue | undefined;
}

export type MiRecord =
  /** `^` answers a command; `*` and `=` announce a change. */
  | { readonly kind: '^' | '*' | '='; readonly token?: number; readonly name: string; readonly fields: MiTuple }
  /** `~` is console output, and `&` holds warnings and errors. */
  | { readonly kind: '~' | '&'; readonly text: string };

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '\r', e: '\x1b', a: '\x07', b: '\b', f: '\f' };

/** Takes a line read as Latin-1, as gdb escapes each byte of UTF-8 by itself. Undefined for the prompt. */
export function parseRecord(line: string): MiRecord | undefined {
  const kind = line[0];
  if (kind === '~' || kind === '&') return { kind, text: new Reader(line, 1).string() };
  const head = /^(\d*)([\^*=])([\w-]+)/.exec(line);
  if (!head) return undefined;
  return {
    kind: head[2] as '^' | '*' | '=',
    token: head[1] ? Number(head[1]) : undefined,
    name: head[3],
    fields: Object.fromEntries(new Reader(line, head[0].length).items()),
  };
}

export function textOf(value: MiValue | undefined): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

export function tupleOf(value: MiValue | undefined): MiTuple | undefined {
  return typeof value === 'object' && !Array.isArray(value) ? value : undefined;
}

export function tuplesOf(value: MiValue | undefined): MiTuple[] {
  return Array.isArray(value) ? value.map(tupleOf).filter((tuple) => tuple !== undefined) : [];
}

/** gdb's own records nest a few levels. */
const MAX_NESTING = 100;

class Reader {
  private nesting = 0;

  constructor(
    private readonly line: string,
    private position: number,
  ) {}

  /** Reads up to the closing bracket. The items of a list may have no name. */
  items(): [string, MiValue][] {
    const items: [string, MiValue][] = [];
    while (this.position < this.line.length && !'}]'.includes(this.line[this.position])) {
      if (this.line[this.position] === ',') this.position++;
      const name = this.match(/([\w-]+)=/y);
      items.push([name, this.value()]);
    }
    this.position++;
    return items;
  }

  string(): string {
    const start = ++this.position;
    while (this.position < this.line.length && this.line[this.position] !== '"') {
      this.position += this.line[this.position] === '\\' ? 2 : 1;
    }
    const bytes = this.line
      .slice(start, this.position++)
      .replace(/\\([0-7]{1,3}|.)/g, (_, code: string) =>
        /^[0-7]/.test(code) ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
      );
    return Buffer.from(bytes, 'latin1').toString();
  }

  private value(): MiValue {
    const opener = this.line[this.position];
    if (opener === '"') return this.string();
    this.position++;
    if (!'{['.includes(opener) || this.nesting >= MAX_NESTING) return '';
    this.nesting++;
    const items = this.items();
    this.nesting--;
    // gdb writes a breakpoint's script as a tuple of nameless strings.
    return opener === '{' && items[0]?.[0] !== '' ? Object.fromEntries(items) : items.map(([, value]) => value);
  }

  private match(pattern: RegExp): string {
    pattern.lastIndex = this.position;
    const found = pattern.exec(this.line);
    if (found) this.position = pattern.lastIndex;
    return found?.[1] ?? '';
  }
}
