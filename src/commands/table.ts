/** Finds the command that a line names, by GDB's rules: word by word, an exact name or alias, else the only prefix. */
import { errors } from './errors.js';

interface Named {
  readonly name: string;
  readonly aliases?: readonly string[];
}

export interface Node<Entry extends Named> {
  /** The whole name, from the first word. */
  readonly name: string;
  command?: Entry;
  readonly children: Map<string, Node<Entry>>;
  readonly aliases: Map<string, Node<Entry>>;
}

export interface Resolution<Entry extends Named> {
  /** The deepest node that the line names. The root if it names none. */
  readonly node: Node<Entry>;
  readonly argument: string;
}

const WORD = /^\s*([\w-]+|[!|])/;

/** What follows a variable's name in `set x = 1` or `set s.x += 1`, but not a setting's name. */
export const ASSIGNMENT_TAIL = /^\s*([[.]|->|([-+*/%&|^]|<<|>>)?=)/;

export class CommandTable<Entry extends Named> {
  readonly root: Node<Entry> = newNode('');
  readonly commands: Entry[] = [];

  constructor(commands: readonly Entry[], groupAliases: Readonly<Record<string, string>>) {
    for (const [alias, name] of Object.entries(groupAliases)) this.alias(alias, name);
    for (const command of commands) this.add(command);
    // An alias may start with a word that a later command brings.
    for (const command of commands) for (const alias of command.aliases ?? []) this.alias(alias, command.name);
  }

  add(command: Entry): void {
    const node = this.nodeAt(command.name.split(' '));
    if (node.command) this.commands.splice(this.commands.indexOf(node.command), 1);
    node.command = command;
    this.commands.push(command);
  }

  resolve(line: string): Resolution<Entry> {
    let node = this.root;
    let rest = line;
    for (;;) {
      const [taken, word] = WORD.exec(rest) ?? [];
      const assigns =
        node.name === 'set' && ASSIGNMENT_TAIL.test(rest.slice(taken?.length)) && !node.children.has(word ?? '');
      const next = word === undefined || assigns ? undefined : childOf(node, word);
      if (!next) return { node, argument: rest.trim() };
      node = next;
      rest = rest.slice(taken?.length);
    }
  }

  /** The names under `node` that are a slip of the hand away from `word`. */
  suggestions(node: Node<Entry>, word: string): string[] {
    const limit = word.length > 4 ? 2 : 1;
    const scored = [...node.children].map(([name, child]) => ({
      name: child.name,
      distance: editDistance(word, name),
    }));
    const best = Math.min(limit, ...scored.map(({ distance }) => distance));
    return scored
      .filter(({ distance }) => distance === best)
      .map(({ name }) => name)
      .slice(0, 3);
  }

  private alias(alias: string, name: string): void {
    const words = alias.split(' ');
    this.nodeAt(words.slice(0, -1)).aliases.set(words[words.length - 1], this.nodeAt(name.split(' ')));
  }

  private nodeAt(words: readonly string[]): Node<Entry> {
    let node = this.root;
    for (const word of words) {
      const child = node.children.get(word) ?? node.aliases.get(word) ?? newNode(`${node.name} ${word}`.trim());
      if (!node.aliases.has(word)) node.children.set(word, child);
      node = child;
    }
    return node;
  }
}

function newNode<Entry extends Named>(name: string): Node<Entry> {
  return { name, children: new Map(), aliases: new Map() };
}

function childOf<Entry extends Named>(node: Node<Entry>, word: string): Node<Entry> | undefined {
  const exact = node.children.get(word) ?? node.aliases.get(word);
  if (exact) return exact;
  const matches = [...node.children].filter(([name]) => name.startsWith(word));
  if (matches.length > 1) throw errors.ambiguousCommand(node.name, word, matches.map(([name]) => name).sort());
  return matches[0]?.[1];
}

/** Counts insertions, deletions, replacements and swaps of neighbours. */
function editDistance(a: string, b: string): number {
  if (Math.abs(a.length - b.length) > 2) return Number.POSITIVE_INFINITY;
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    rows[i] = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const replace = swapped ? rows[i - 2][j - 2] + 1 : rows[i - 1][j - 1] + Number(a[i - 1] !== b[j - 1]);
      rows[i][j] = Math.min(rows[i - 1][j] + 1, rows[i][j - 1] + 1, replace);
    }
  }
  return rows[a.length][b.length];
}
