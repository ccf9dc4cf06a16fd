/** The members of `this`, and a lambda's captures, also where the optimiser has left them only in an outer frame. */
import { lazy } from '../../common/collections.js';
import type { Die } from '../../dwarf/die.js';
import { type RecordType, underlying } from '../../dwarf/types.js';
import { analysisOf } from '../machine-code/code-analysis.js';
import { declarationPosition } from '../symbols/image.js';
import { isLibraryFunction } from '../symbols/library-code.js';
import type { FunctionSymbol, SourceLevel, SourcePosition } from '../symbols/model.js';
import { codeLines } from '../symbols/source-text.js';
import { isConst } from './currency/assignments.js';
import { codeMapOf } from './currency/code-map.js';
import type { Currency } from './currency/currency.js';
import { type Tokens, tokenAt } from './currency/tokens.js';
import { launchedFunctor } from './launched-functor.js';
import type { Activation, Location, Variable } from './model.js';
import { membersOf, targetOf } from './variables.js';

/** A member of `this`, or a capture. */
export interface Field extends Variable {
  /** Nothing can change it while the function runs. */
  readonly isFixed: boolean;
}

/** The frame of the function that a lambda is written in, where the lambda is inlined into that. */
export interface Definer {
  readonly level: SourceLevel;
  /** The file's own address. */
  readonly pc: number;
  /** The innermost of that name that is declared by this line. */
  variable(name: string, line: number): { variable: Variable; currency?: Currency } | undefined;
  fields(): readonly Field[];
}

export interface Surroundings {
  readonly function: FunctionSymbol;
  /** The levels that the function is inlined into, innermost first. */
  readonly outer: readonly SourceLevel[];
  readonly definer?: Definer;
}

/** A capture list seldom takes more. */
const CAPTURE_LIST_LINES = 8;

function orElse<T extends Variable>(own: T, find: () => ((activation: Activation) => Location) | undefined): T {
  const other = lazy(find);
  const locate = (activation?: Activation): Location => {
    const location = own.locate(activation);
    return (location.kind === 'optimized_out' && activation && other()?.(activation)) || location;
  };
  return { ...own, locate };
}

/** What a capture was made from, if that has the capture's value now. */
function originOf(name: string, isReference: boolean, closure: Die, definer: Definer): Variable['locate'] | undefined {
  const position = declarationPosition(closure);
  const lines = position && codeLines(position.file)?.slice(position.line - 1, position.line + CAPTURE_LIST_LINES);
  if (!position || !lines) return undefined;
  const initializers = [...lines.join(' ').matchAll(/[[,]\s*&?\s*(\w+)\s*[={(]/g)];
  if (initializers.some(([, initialized]) => initialized === name)) return undefined;
  const { variable, currency } = definer.variable(name, position.line) ?? {};
  if (!variable) {
    const field = definer.fields().find((each) => each.name === name);
    return field && (isReference || field.isFixed) ? field.locate : undefined;
  }
  const referred = underlying(variable.type).kind === 'reference' ? targetOf(variable) : undefined;
  if (referred || !variable.livesInFrame) return isReference ? (referred ?? variable).locate : undefined;
  // A lambda that is written in the call which runs it has copied what the variable holds during that call.
  const isInCall = position.line >= (definer.level.position?.line ?? Infinity) && !/\}\s*;/.test(lines[0]);
  const isSame = isConst(variable.type) || currency?.staysTheSame(isReference || isInCall ? definer.pc : undefined);
  return isSame ? variable.locate : undefined;
}

/** Whether a brace opens a block of statements, and not the body of a lambda or a class. */
function opensBlock({ all }: Tokens, brace: number): boolean {
  const before = all[brace - 1];
  if (before?.text === ')') return /^(if|constexpr|for|while|switch)$/.test(all[before.partner - 1]?.text);
  return /^([{};:]|else|do)$/.test(before?.text);
}

/** Whether all lambdas that start on a line are written in a function's body, and in no further lambda within it. */
function holdsLambdasOf({ code, die }: FunctionSymbol, { file, line }: SourcePosition): boolean {
  const isInFile = die && declarationPosition(die)?.file.path === file.path;
  // The size of a wave changes only how wide some operands are.
  const outline = isInFile ? codeMapOf(analysisOf(code.image, 64), die)?.outline() : undefined;
  if (!outline) return false;
  const { source, body } = outline;
  const { all } = source;
  const first = tokenAt(source, line, 0);
  const isIntroducer = (index: number): boolean =>
    all[index].text === '[' && /^([(,={;]|return)$/.test(all[index - 1]?.text);
  const onLine = Array.from({ length: tokenAt(source, line + 1, 0) - first }, (_, offset) => first + offset);
  return [first, ...onLine.filter(isIntroducer)].every((index) => {
    let opener = all[index]?.opener ?? -1;
    while (opener > body && (all[opener].text !== '{' || opensBlock(source, opener))) opener = all[opener].opener;
    return opener === body;
  });
}

/** Before release 22, clang may put the classes of a function that is only inlined under an entry with no name. */
export function definingLevel(
  lambda: FunctionSymbol,
  parent: Die | undefined,
  outer: readonly SourceLevel[],
): SourceLevel | undefined {
  if (parent?.name !== undefined) return outer.find((level) => level.function.die?.declaration === parent.declaration);
  const { declaredAt } = lambda;
  return parent && declaredAt && outer.find((level) => holdsLambdasOf(level.function, declaredAt));
}

/** A closure has one place of origin. Any other class may have more objects, unless only a library has run so far. */
function mayBeLaunched(isLambda: boolean, { outer, definer }: Surroundings): boolean {
  if (isLambda) return definer === undefined;
  return Boolean(outer.at(-1)?.function.isKernel) && outer.every((level) => isLibraryFunction(level.function));
}

export function isLambdaCall(symbol: FunctionSymbol, record: RecordType): boolean {
  return record.name === undefined && Boolean(symbol.die?.name?.startsWith('operator()'));
}

/** In a lambda, these are the captures, and then the members of a captured `this`. */
export function fieldsOf(self: Variable, around: Surroundings): Field[] {
  const pointed = targetOf(self);
  const record = pointed && underlying(pointed.type);
  if (!pointed || !record || !('members' in record)) return [];
  const { definer } = around;
  const [isLambda, isFixed] = [isLambdaCall(around.function, record), isConst(pointed.type)];
  const object = orElse(pointed, () =>
    isFixed && mayBeLaunched(isLambda, around) ? launchedFunctor(around.function.code, record) : undefined,
  );
  const members = membersOf(object).map((member): Field => ({ ...member, isFixed }));
  if (!isLambda) return members;

  const captures = members.map((member): Field => {
    const referred = underlying(member.type).kind === 'reference' ? targetOf(member) : undefined;
    const capture = referred ? { ...referred, isFixed: false } : member;
    const { die } = record;
    return orElse(capture, () =>
      definer && die && (referred || isFixed) ? originOf(member.name, Boolean(referred), die, definer) : undefined,
    );
  });
  const outer = captures.find(({ name }) => name === 'this' || name === '__this');
  if (!outer) return captures;
  const shared = targetOf(outer);
  const inherited = membersOf(shared ?? outer).map((member): Field => {
    const field = { ...member, isFixed: shared ? isConst(shared.type) : isFixed };
    return orElse(field, () => {
      const same = definer?.fields().findLast(({ name }) => name === member.name);
      return same && (shared || (same.isFixed && isFixed)) ? same.locate : undefined;
    });
  });
  return [...captures, ...inherited];
}
