/** The preprocessor's expansion of macros, for an expression that the user has typed. */
import { cached } from '../../common/collections.js';
import type { Macro } from '../../dwarf/macros.js';
import { expressionErrors } from './errors.js';

/** White space is a token too, so that text with no macro comes out as it went in. */
interface Token {
  readonly text: string;
  /** The macros that made it, which it may not stand for again. */
  readonly hidden: readonly string[];
}

const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\.?\d(?:[eEpP][-+]|[\w.])*|[\w$]+|##|\s+|./gs;
/** Macros can double their text at each level. */
const MOST_TOKENS = 100_000;
/** The debugger has its own meaning for these, where the headers' needs a built-in of the compiler. */
const OWN_NAMES = ['NULL', 'isnan', 'isinf', 'isfinite', 'warpSize'];

function tokensOf(text: string, hidden: readonly string[] = []): Token[] {
  return Array.from(text.matchAll(TOKEN), ([each]) => ({ text: each, hidden }));
}

function isSpace(token?: Token): boolean {
  return token?.text.trim() === '';
}

function trimmed(tokens: readonly Token[]): Token[] {
  return tokens.slice(
    tokens.findIndex((token) => !isSpace(token)),
    tokens.findLastIndex((token) => !isSpace(token)) + 1,
  );
}

/** Two tokens that an expansion has put side by side must not be read as one. */
function textOf(tokens: readonly Token[]): string {
  const runsOn = (before: Token | undefined, { text, hidden }: Token): boolean =>
    before !== undefined && before.hidden !== hidden && /^(\w\w|([-+&|<>])\2)$/.test(before.text.slice(-1) + text[0]);
  return tokens.map((token, index) => (runsOn(tokens[index - 1], token) ? ' ' : '') + token.text).join('');
}

class Expander {
  private made = 0;

  constructor(private readonly macroNamed: (name: string) => Macro | undefined) {}

  expand(tokens: readonly Token[]): Token[] {
    const done: Token[] = [];
    const left = tokens.toReversed();
    for (let token = left.pop(); token; token = left.pop()) {
      const { text, hidden } = token;
      const macro = hidden.includes(text) || OWN_NAMES.includes(text) ? undefined : this.macroNamed(text);
      const isUsed = macro && (!macro.parameters || left.findLast((next) => !isSpace(next))?.text === '(');
      if (!macro || !isUsed) done.push(token);
      else for (const each of this.replacement(macro, left, [...hidden, text]).reverse()) left.push(each);
    }
    return done;
  }

  /** Takes them off `left`, whose next token is its last. */
  private argumentsOf({ name, parameters = [] }: Macro, left: Token[]): Map<string, Token[]> {
    const isVariadic = parameters.at(-1)?.endsWith('...');
    const lists: Token[][] = [[]];
    while (left.pop()?.text !== '(');
    for (let depth = 0; ; ) {
      const token = left.pop();
      if (!token) throw expressionErrors.unclosedMacro(name);
      depth += Number(token.text === '(') - Number(token.text === ')');
      if (depth < 0) break;
      if (depth === 0 && token.text === ',' && !(isVariadic && lists.length === parameters.length)) lists.push([]);
      else lists[lists.length - 1].push(token);
    }
    const given = parameters.length === 0 && lists.length === 1 && lists[0].every(isSpace) ? 0 : lists.length;
    if (given !== parameters.length && !(isVariadic && given === parameters.length - 1))
      throw expressionErrors.macroArguments(name, parameters.length, given);
    const nameOf = (parameter: string): string => parameter.replace('...', '') || '__VA_ARGS__';
    return new Map(parameters.map((parameter, index) => [nameOf(parameter), trimmed(lists[index] ?? [])]));
  }

  private replacement(macro: Macro, left: Token[], hidden: readonly string[]): Token[] {
    const args = macro.parameters ? this.argumentsOf(macro, left) : new Map<string, Token[]>();
    const body = tokensOf(macro.body, hidden).filter(
      (token, index, all) => !isSpace(token) || !(/^##?$/.test(all[index - 1]?.text) || all[index + 1]?.text === '##'),
    );
    const result: Token[] = [];
    let lastWasEmpty = false;
    for (const [index, token] of body.entries()) {
      const [before, after] = [body[index - 1]?.text, body[index + 1]?.text];
      if (token.text === '##' || (token.text === '#' && args.has(after))) continue;
      const argument = args.get(token.text);
      let part = [token];
      if (argument && before === '#') part = [{ text: JSON.stringify(textOf(argument)), hidden }];
      else if (argument) {
        const own = before === '##' || after === '##' ? argument : this.expand(argument);
        // Tokens of one origin keep sharing their list, by which `textOf` knows them.
        const lists = new Map<Token['hidden'], string[]>();
        part = own.map(({ text, hidden: inner }) => ({
          text,
          hidden: cached(lists, inner, () => [...inner, ...hidden]),
        }));
      }
      const joins: boolean = before === '##' && !lastWasEmpty;
      // In GNU C, `, ## __VA_ARGS__` drops the comma if there are no such arguments.
      if (joins && result.at(-1)?.text === ',' && argument?.length === 0) result.pop();
      else if (joins && part.length > 0)
        part = [...tokensOf((result.pop()?.text ?? '') + part[0].text, hidden), ...part.slice(1)];
      lastWasEmpty = part.length === 0 && !joins;
      for (const each of part) result.push(each);
    }
    this.made += result.length + 1;
    if (this.made > MOST_TOKENS) throw expressionErrors.tooLong(MOST_TOKENS);
    return result;
  }
}

export function withMacrosExpanded(text: string, macroNamed: (name: string) => Macro | undefined): string {
  return textOf(new Expander(macroNamed).expand(tokensOf(text)));
}
