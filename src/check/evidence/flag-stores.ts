/**
 * Many work-items may raise one flag, and look first whether it is up. In `if (!*dirty) *dirty = 1` it makes no difference
 * what the load sees, so it is no bug that it races. Machine code does not show where the branch's effect ends.
 */

import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { deviceStack, userFrame } from '../../source/stacks/symbolize.js';
import type { ProgramSymbols } from '../../source/symbols/model.js';
import { codeLines } from '../../source/symbols/source-text.js';
import type { Violation } from '../contract.js';

/** A condition may begin this many lines above its load, and its branch may end this many below. */
const LINES_BEFORE = 3;
const LINES_AFTER = 12;

const PLACE = String.raw`[*(\s]*[A-Za-z_]\w*(?:\s*(?:\[[^;=]*\]|\.\w+|->\w+|\)))*`;
const ASSIGNMENT = new RegExp(String.raw`(?:^|[;{})]|\belse\b)\s*(${PLACE})\s*([|&]?=)(?!=)([^;]+);`, 'g');
const ONE_ASSIGNMENT = new RegExp(String.raw`^(${PLACE})\s*([|&]?=)(?!=)([^;]+);`);

/**
 * A race is `harmless` if its load cannot change the result. An `early-exit` only decides whether a work-item goes on with
 * work that another has finished.
 */
type FlagUse = 'harmless' | 'early-exit';

/** The texts have no spaces. `effect` is the operator and the value. */
interface Store {
  readonly place: string;
  readonly effect: string;
}

interface Branch {
  readonly condition: string;
  readonly body: string;
  readonly rest: string;
}

const compact = (text: string): string => text.replace(/\s+/g, '');
const baseOf = (place: string): string | undefined => /\w+/.exec(place)?.[0];

function storeOf([, place, operator, value]: readonly string[]): Store {
  return {
    place: compact(place),
    effect:
      operator +
      compact(value)
        .replace(/^true$/, '1')
        .replace(/^false$/, '0'),
  };
}

/** Returns the index after the bracket that closes the one at `start`, or -1. */
function closing(text: string, start: number): number {
  for (let at = start, depth = 0; at < text.length; at++) {
    depth += '({'.includes(text[at]) ? 1 : ')}'.includes(text[at]) ? -1 : 0;
    if (depth === 0) return at + 1;
  }
  return -1;
}

/** Splits off the first statement, and takes the braces off a block. */
function firstStatement(text: string): { statement: string; rest: string } | undefined {
  const own = text.trimStart();
  const branch = branchAt(own);
  const end = branch ? own.length - branch.rest.length : own[0] === '{' ? closing(own, 0) : own.indexOf(';') + 1;
  return end > 0
    ? { statement: own[0] === '{' ? own.slice(1, end - 1) : own.slice(0, end), rest: own.slice(end) }
    : undefined;
}

function branchAt(text: string): Branch | undefined {
  const open = /^\s*if\s*\(/.exec(text)?.[0].length;
  const end = open ? closing(text, open - 1) : -1;
  const body = end > 0 ? firstStatement(text.slice(end)) : undefined;
  return body && { condition: compact(text.slice(open, end - 1)), body: body.statement, rest: body.rest };
}

/** Returns undefined unless the statements are all assignments, or branches around such. */
function storesIn(text: string): Store[] | undefined {
  if (text.trim() === '') return [];
  const branch = branchAt(text);
  const assignment = branch ? null : ONE_ASSIGNMENT.exec(text.trimStart());
  const own = branch ? storesIn(branch.body) : assignment && [storeOf(assignment)];
  const rest = own && storesIn(branch?.rest ?? text.trimStart().slice(assignment?.[0].length));
  return own && rest ? [...own, ...rest] : undefined;
}

class Source {
  readonly line: string;
  /** This is the function up to the line. */
  private readonly before: string;

  constructor(
    private readonly lines: readonly string[],
    private readonly index: number,
  ) {
    this.line = lines[index];
    const head = lines.findLastIndex((line, at) => at <= index && /__global__|__device__|\bkernel\b/.test(line));
    this.before = lines.slice(Math.max(head, 0), index + 1).join('\n');
  }

  static of(stack: readonly SymbolizedFrame[]): Source | undefined {
    const position = userFrame(stack)?.position;
    const lines = position && codeLines(position.file);
    return lines?.[(position?.line ?? 0) - 1] === undefined ? undefined : new Source(lines, (position?.line ?? 0) - 1);
  }

  /** Returns the line's stores of a value that is the same for all work-items. */
  uniformStores(): Store[] {
    return Array.from(this.line.matchAll(ASSIGNMENT), storeOf).filter((store) => this.isUniform(store));
  }

  /** A value is uniform if it is made of constants and of parameters that the kernel leaves alone. */
  isUniform({ effect }: Store): boolean {
    const value = effect.replace(/^[|&]?=/, '');
    const signature = /^[^{]*__global__|\bkernel\s+void/.test(this.before) ? '' : this.before.split('{')[0];
    const isOwn = (name: string): boolean =>
      new RegExp(String.raw`\b${name}\b`).test(signature) ||
      new RegExp(String.raw`\b${name}\s*([-+*/|&^]?=(?!=)|\+\+|--)|(\+\+|--)\s*${name}\b`).test(this.before);
    return !/[[.]\D|->|\w\(|(^|[^\w)])\*/.test(value) && !(value.match(/\b[A-Za-z_]\w*/g) ?? []).some(isOwn);
  }

  /** Returns the branches whose conditions reach into the line, or test a variable that it has just loaded. */
  branches(): Branch[] {
    const { lines, index, line } = this;
    const above = lines.slice(Math.max(index - LINES_BEFORE, 0), index).join(' ');
    const text = `${above} ${lines.slice(index, index + LINES_AFTER).join(' ')}`;
    const [copy, name, place] = new RegExp(String.raw`^[\w\s]+\s(\w+)\s*=(${PLACE});`).exec(line) ?? [];
    const next = copy ? branchAt(text.slice(above.length + 1 + copy.length)) : undefined;
    const use = new RegExp(String.raw`\b${name}\b`, 'g');
    if (next && !use.test(next.body + next.rest.split('}')[0]))
      return [{ ...next, condition: next.condition.replace(use, compact(place)) }];
    return Array.from(text.matchAll(/\bif\s*\(/g)).flatMap(({ index: at }) => {
      const reachesLine = at <= above.length + line.length && closing(text, text.indexOf('(', at)) > above.length;
      return (reachesLine && branchAt(text.slice(at))) || [];
    });
  }
}

/** Tells whether a branch does nothing but raise flags, and among them this one, whose word it tests. */
function onlyRaises(source: Source, { condition, body, rest }: Branch, flag: Store): boolean {
  const stores = /^\s*else\b/.test(rest) ? [] : (storesIn(body) ?? []);
  const own = stores.find(({ place, effect }) => baseOf(place) === baseOf(flag.place) && effect === flag.effect);
  if (!own || !condition.includes(own.place)) return false;
  // A store to a place of the work-item's own would tell which of them has won.
  const subscripts = (place: string): string => place.match(/\[.*\]/)?.[0].replace(/\[\d+\]/g, '') ?? '';
  const isCommon = ({ place }: Store): boolean =>
    /[*[]|->/.test(place) && ['', subscripts(own.place)].includes(subscripts(place));
  return stores.every((store) => source.isUniform(store) && (store === own || isCommon(store)));
}

/** Tells whether a branch gives up the work once a flag is up. */
function onlyLeaves({ condition, body }: Branch, flag: Store): boolean {
  return (
    /^\s*(return|break)\s*;\s*$/.test(body) && new RegExp(`^${escaped(flag.place)}(!=0|==(1|true))?$`).test(condition)
  );
}

function escaped(text: string): string {
  return text.replace(/\W/g, '\\$&');
}

function flagRace(load: readonly SymbolizedFrame[], store: readonly SymbolizedFrame[]): FlagUse | undefined {
  const [reader, flags] = [Source.of(load), Source.of(store)?.uniformStores() ?? []];
  if (!reader || flags.length === 0) return undefined;
  const branches = reader.branches();
  const setsSameBits = (flag: Store): boolean =>
    flag.effect[0] !== '=' &&
    reader.uniformStores().some(({ place, effect }) => place === flag.place && effect === flag.effect);
  if (flags.some((flag) => setsSameBits(flag) || branches.some((branch) => onlyRaises(reader, branch, flag))))
    return 'harmless';
  return flags.some((flag) => !/\[\D/.test(flag.place) && branches.some((branch) => onlyLeaves(branch, flag)))
    ? 'early-exit'
    : undefined;
}

/** Tells whether the lanes that make a store all raise one flag. The load that they have made of it may be just above. */
function raisesFlag(store: readonly SymbolizedFrame[]): boolean {
  const frame = userFrame(store);
  const line = frame?.position?.line ?? 0;
  const above = Array.from({ length: Math.min(LINES_AFTER, line) }, (_, distance) => line - distance);
  return above.some(
    (each) => frame?.position && flagRace([{ ...frame, position: { ...frame.position, line: each } }], store),
  );
}

/** The optimiser joins the loads of neighbouring flags, and gives the result the first one's line. */
function mayBeJoined(load: readonly SymbolizedFrame[], store: readonly SymbolizedFrame[]): boolean {
  const [first, second] = [load, store].map((stack) => userFrame(stack)?.position?.line ?? 0);
  const reader = Source.of(load);
  if (!reader || first >= second || second - first > LINES_AFTER) return false;
  const testsFlag = (branch: Branch): boolean =>
    storesIn(branch.body)?.some((flag) => onlyRaises(reader, branch, flag)) ?? false;
  const isOfFlag = reader.branches().some(testsFlag) || reader.uniformStores().some(({ effect }) => effect[0] !== '=');
  const stored = Source.of(store)?.uniformStores() ?? [];
  // Two values for one flag are another matter.
  return isOfFlag && !stored.some(({ place }) => compact(reader.line).includes(place));
}

export function flagUseIn(
  symbols: ProgramSymbols,
  race: Extract<Violation, { kind: 'data-race' }>,
): FlagUse | undefined {
  const [load, store] = ['read', 'write'].map((operation) => {
    const side = [race, race.other].find(({ access }) => access.operation === operation);
    return side && deviceStack(symbols, side.actor.stack);
  });
  if (store && (race.isOneValue || (load && mayBeJoined(load, store))) && raisesFlag(store)) return 'harmless';
  const use = load && store && flagRace(load, store);
  // Waves that leave a block's loop at different times may also miss its barriers.
  return use === 'early-exit' && race.access.space !== 'global' ? undefined : use;
}
