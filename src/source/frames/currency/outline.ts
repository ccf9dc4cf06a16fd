/**
 * The control flow of a function's source, read from its tokens. Types and expressions are not parsed, so it copes with
 * templates and macros that it cannot see.
 */
import { isName, type Token, type Tokens } from './tokens.js';

/** A plain statement, a condition, a part of a loop's header, or an empty one where paths meet. */
export interface Statement {
  /** Rises in the order of execution, so a loop's increment comes after its body. */
  readonly order: number;
  /** Its tokens, by index. */
  readonly start: number;
  readonly end: number;
  /** The token at which a variable that it declares goes out of scope. */
  readonly scopeEnd: number;
  readonly predecessors: Statement[];
  readonly successors: Statement[];
  /** Outermost first. */
  readonly loops: readonly SourceLoop[];
  readonly branches: readonly Branch[];
  isCondition: boolean;
  /** Set on each part of a loop's header. */
  headerOf?: SourceLoop;
}

/** As the optimiser does, this tests the condition once before the first round, and again at the end of each. */
export interface SourceLoop {
  guard?: Statement;
  top?: Statement;
  increment?: Statement;
  latch?: Statement;
  exit?: Statement;
}

/** An `if` or a `switch`. */
export interface Branch {
  readonly condition: Statement;
  join?: Statement;
}

interface Surroundings {
  readonly scopeEnd: number;
  readonly loops: readonly SourceLoop[];
  readonly branches: readonly Branch[];
  /** These collect the statements that jump. */
  readonly breaks?: Statement[];
  readonly continues?: Statement[];
  readonly selector?: Statement;
}

const KEYWORDS = new Set(['if', 'else', 'for', 'while', 'do', 'switch', 'case', 'break', 'continue', 'return', 'goto']);

export function isKeyword({ text }: Token): boolean {
  return KEYWORDS.has(text);
}

export class Outline {
  readonly statements: Statement[] = [];
  readonly entry: Statement;
  private readonly tokens: readonly Token[];
  private readonly byToken = new Map<number, Statement>();
  private readonly later = new Map<Statement, Set<Statement>>();
  private readonly returns: Statement[] = [];
  /** Each `goto` whose label has not come yet. */
  private gotos: Statement[] = [];
  /** The next token, and the statements that lead to it. */
  private at: number;
  private open: Statement[] = [];

  /** `body` is the index of the function's opening brace. */
  constructor(
    readonly source: Tokens,
    readonly body: number,
  ) {
    this.tokens = source.all;
    const end = this.tokens[body].partner;
    const around = { scopeEnd: end, loops: [], branches: [] };
    this.entry = this.add(body, body + 1, around);
    for (this.at = body + 1; this.at < end; ) this.statement(around);
    this.open.push(...this.returns);
    this.add(end, end + 1, around);
  }

  /** A `goto` that leads backwards makes a loop that the outline does not show. */
  get isComplete(): boolean {
    return this.gotos.length === 0;
  }

  /** For a loop's condition, this is the guard. */
  statementOf(token: number): Statement | undefined {
    return token < this.body ? this.entry : this.byToken.get(token);
  }

  /** Whether a statement starts as a declaration does, with two names in a row. */
  declares({ start, end }: Statement): boolean {
    return end > start + 1 && isName(this.tokens[start]) && isName(this.tokens[start + 1]);
  }

  /** Whether `to` can run after `from`, without a loop going round between them. */
  leadsTo(from: Statement, to: Statement): boolean {
    if (from.order >= to.order) return false;
    let reached = this.later.get(from);
    if (!reached) {
      reached = new Set([from]);
      for (const each of reached) for (const next of each.successors) if (next.order > each.order) reached.add(next);
      this.later.set(from, reached);
    }
    return reached.has(to);
  }

  private add(start: number, end: number, { scopeEnd, loops, branches }: Surroundings): Statement {
    const links = { predecessors: [], successors: [], loops, branches };
    const statement = { order: this.statements.length, start, end, scopeEnd, ...links, isCondition: false };
    this.statements.push(statement);
    for (let token = start; token < end; token++) if (!this.byToken.has(token)) this.byToken.set(token, statement);
    for (const before of new Set(this.open)) link(before, statement);
    this.open = [statement];
    return statement;
  }

  private condition(start: number, end: number, around: Surroundings, headerOf?: SourceLoop): Statement {
    return Object.assign(this.add(start, end, around), { isCondition: true, headerOf });
  }

  /** The first token from `start` on, outside brackets, that is wanted or that closes the bracket around them. */
  private find(start: number, isWanted: (token: Token) => boolean): number {
    let index = start;
    while (this.tokens[index].partner >= index && !isWanted(this.tokens[index])) index = this.tokens[index].partner + 1;
    return index;
  }

  private findText(start: number, text: string): number {
    return this.find(start, (token) => token.text === text);
  }

  private statement(around: Surroundings): void {
    const start = this.at;
    const { text, partner } = this.tokens[start];
    if (start >= around.scopeEnd) return;
    if (text === '{') this.block(around);
    else if (text === '[') this.at = partner + 1;
    else if (text === 'if' || text === 'switch' || text === 'else') this.branch(around);
    else if (text === 'do') this.doLoop(around);
    else if (text === 'for' || text === 'while' || this.isLoopMacro(start)) this.loop(around);
    else if (text === 'case' || text === 'default') {
      this.at = Math.min(this.findText(start, ':') + 1, around.scopeEnd);
      if (around.selector) this.open.push(around.selector);
      this.add(start, this.at, around);
    } else if (isName(this.tokens[start]) && this.tokens[start + 1].text === ':') this.label(around);
    else this.plain(around);
  }

  private label(around: Surroundings): void {
    const leadsHere = ({ start }: Statement): boolean => this.tokens[start + 1].text === this.tokens[this.at].text;
    this.open.push(...this.gotos.filter(leadsHere));
    this.gotos = this.gotos.filter((each) => !leadsHere(each));
    this.add(this.at, this.at + 2, around);
    this.at += 2;
  }

  private isLoopMacro(start: number): boolean {
    const next = this.tokens[start + 1];
    return isName(this.tokens[start]) && next.text === '(' && this.tokens[next.partner + 1].text === '{';
  }

  private plain(around: Surroundings): void {
    const start = this.at;
    const { text } = this.tokens[start];
    // A macro may stand before a statement without a semicolon.
    const stop = text === ';' ? start : this.find(start + 1, (token) => token.text === ';' || isKeyword(token));
    this.at = this.tokens[stop].text === ';' ? stop + 1 : stop;
    const statement = this.add(start, this.at, around);
    const jumps = { break: around.breaks, continue: around.continues, return: this.returns, goto: this.gotos }[text];
    if (Array.isArray(jumps)) {
      jumps.push(statement);
      this.open = [];
    } else if (isKeyword(this.tokens[stop]) && stop === start + 1) this.statement(around);
  }

  private block(around: Surroundings): void {
    const end = this.tokens[this.at].partner;
    const inside = { ...around, scopeEnd: end };
    if (end > this.at) this.add(this.at, this.at + 1, inside);
    for (this.at++; this.at < end; ) this.statement(inside);
    this.add(end, end + 1, inside);
    this.at = end + 1;
  }

  /** An `else` starts one only after a macro that stands for an `if`. */
  private branch(around: Surroundings): void {
    const start = this.at;
    const { text } = this.tokens[start];
    this.at = text === 'else' ? start + 1 : Math.max(this.tokens[this.findText(start, '(')].partner, start) + 1;
    const condition = this.condition(start, this.at, around);
    const branch: Branch = { condition };
    const inside = { ...around, branches: [...around.branches, branch] };
    if (text === 'switch') {
      const [body, breaks] = [this.at, [] as Statement[]];
      this.open = [];
      this.statement({ ...inside, breaks, selector: condition });
      const hasDefault = this.tokens
        .slice(body, this.at)
        .some((each) => each.text === 'default' && each.opener === body);
      this.open.push(...breaks, ...(hasDefault ? [] : [condition]));
    } else {
      this.statement(inside);
      const afterThen = this.open;
      this.open = [condition];
      if (this.tokens[this.at].text === 'else') {
        this.at++;
        this.statement(inside);
      }
      this.open.push(...afterThen);
    }
    branch.join = this.add(this.at, this.at, around);
  }

  private loop(around: Surroundings): void {
    const keyword = this.at;
    const close = Math.max(this.tokens[keyword + 1].partner, keyword + 1);
    const first = this.findText(Math.min(keyword + 2, close), ';');
    const second = first < close ? this.findText(first + 1, ';') : close;
    const [testStart, testEnd] = [first < close ? first + 1 : keyword, second];
    const test = this.tokens.slice(first < close ? testStart : keyword + 2, testEnd).map(({ text }) => text);
    const isEndless = /^(true|1|)$/.test(test.join(''));

    const loop: SourceLoop = {};
    const { length } = this.statements;
    if (first < close) this.add(keyword + 2, first + 1, around).headerOf = loop;
    const guard = this.condition(testStart, testEnd, around, loop);
    for (const token of [keyword, keyword + 1, second, close]) this.byToken.set(token, guard);
    loop.guard = guard;
    this.at = close + 1;
    const { inside, breaks } = this.rounds(loop, around);
    if (second < close) loop.increment = Object.assign(this.add(second + 1, close, inside), { headerOf: loop });
    this.close(
      loop,
      this.condition(testStart, testEnd, inside, loop),
      isEndless ? breaks : [...breaks, guard],
      around,
      isEndless,
    );
    for (const header of this.statements.slice(length, guard.order + 1)) Object.assign(header, { scopeEnd: this.at });
  }

  private doLoop(around: Surroundings): void {
    const loop: SourceLoop = {};
    const keyword = this.at++;
    const { inside, breaks } = this.rounds(loop, around);
    const start = this.at;
    this.at = Math.min(this.findText(start, ';') + 1, around.scopeEnd);
    const latch = this.condition(start, this.at, inside, loop);
    this.byToken.set(keyword, loop.top ?? latch);
    this.close(loop, latch, breaks, around, false);
  }

  private rounds(loop: SourceLoop, around: Surroundings): { inside: Surroundings; breaks: Statement[] } {
    const [breaks, continues]: Statement[][] = [[], []];
    const inside = { ...around, loops: [...around.loops, loop], breaks, continues };
    loop.top = this.add(this.at, this.at, inside);
    this.statement(inside);
    this.open.push(...continues);
    return { inside, breaks };
  }

  private close(
    loop: SourceLoop,
    latch: Statement,
    leavers: Statement[],
    around: Surroundings,
    isEndless: boolean,
  ): void {
    loop.latch = latch;
    if (loop.top) link(latch, loop.top);
    this.open = isEndless ? leavers : [latch, ...leavers];
    loop.exit = this.add(this.at, this.at, around);
  }
}

function link(from: Statement, to: Statement): void {
  from.successors.push(to);
  to.predecessors.push(from);
}
