/**
 * Matches the subscripts that the source writes with the terms of an address in the machine code. The types give each
 * subscript's stride and bound. Unless the loads, the scales and the constants all agree, nothing is checked.
 */
import { UserError } from '../../common/user-error.js';
import { partsOf, sizeOf, type Type, underlying } from '../../dwarf/types.js';
import type { Activation, Location, Scope, Variable } from '../../source/frames/model.js';
import { VECTOR } from '../../source/machine-code/tracker.js';
import type { IndexCheck } from '../strays.js';
import type { Atom, Sum, Term } from './address-flow.js';
import type { Lvalue, LvalueStep } from './lvalues.js';
import { NAME } from './subscripts.js';

export interface Surroundings {
  readonly scope: Scope;
  /** A wave is about to run the function. */
  readonly activation: Activation;
  readonly loadBias: number;
  resultType(call: Extract<Atom, { kind: 'result' }>): Type | undefined;
  /** If an instruction lies in a call that the expression makes and that is inlined, this returns the result's type. */
  inlinedType(pc: number): Type | undefined;
  /** The address is only a part of one, so its constant tells nothing. */
  readonly isPart: boolean;
  /** Returns the token at the instruction's position. */
  tokenAt(pc: number): string | undefined;
}

export type Match = Omit<IndexCheck, 'array' | 'pc'> & {
  readonly array: Omit<IndexCheck['array'], 'pc'>;
  readonly pc?: number;
};

interface Subscript {
  readonly name: string;
  readonly index: readonly string[];
  readonly stride: number;
  /** This is undefined if any index may be right. */
  readonly count?: number;
}

/** A stretch is a part of a chain that needs no load, and so makes one address. */
interface Stretch {
  /** So many pointers are loaded, one through the other, to get its start. */
  readonly loads: number;
  readonly subscripts: Subscript[];
  /** These are the members' offsets up to the last subscript, and the size of the element that that one gives. */
  offset: number;
  elementBytes: number;
}

const LITERAL = /^(0x[\da-f]+|0|[1-9]\d*)[ul]*$/i;
const BUILT_IN = /\b((thread|block)Idx|(block|grid)Dim) \. [xyz]\b/g;
const PLAIN = /^(\d\w*|[*/%&()<>[\]])$/;
const POINTERS: readonly Type['kind'][] = ['pointer', 'reference', 'rvalue_reference'];

interface FoundMember {
  readonly type: Type;
  readonly offset: number;
  readonly isInUnion: boolean;
  readonly isLast: boolean;
}

function memberOf(type: Type, name: string): FoundMember | undefined {
  const record = underlying(type);
  if (!('members' in record) || record.bases.some(({ offset }) => offset === undefined)) return undefined;
  const parts = partsOf(record);
  for (const part of [...record.members, ...parts]) {
    const own = { type: part.type, offset: 0, isInUnion: false, isLast: part === parts.at(-1) };
    const found = part.name === name ? own : part.name === undefined && memberOf(part.type, name);
    if (found)
      return {
        ...found,
        offset: found.offset + part.bitOffset / 8,
        isInUnion: found.isInUnion || record.kind === 'union',
      };
  }
  return undefined;
}

/** The walk ends where the types tell no more, as at a class's own `operator[]`. */
function stretchesOf(rootType: Type, steps: readonly LvalueStep[], isVariable: boolean): Stretch[] {
  const stretches: Stretch[] = [{ loads: 0, subscripts: [], offset: 0, elementBytes: 0 }];
  let [type, offset, isInUnion, isLast] = [rootType, 0, false, false];
  const follow = (target: Type): void => {
    stretches.push({ loads: stretches.length, subscripts: [], offset: 0, elementBytes: 0 });
    [type, offset, isInUnion, isLast] = [target, 0, false, false];
  };
  for (const step of steps) {
    let bare = underlying(type);
    if (bare.kind === 'reference' || bare.kind === 'rvalue_reference') follow(bare.target);
    bare = underlying(type);
    if (step.kind === 'member') {
      const member = memberOf(type, step.name);
      if (!member) break;
      [type, offset, isInUnion, isLast] = [
        member.type,
        offset + member.offset,
        isInUnion || member.isInUnion,
        member.isLast,
      ];
      continue;
    }
    if (bare.kind === 'pointer') follow(bare.target);
    else if (bare.kind === 'array' && !bare.vectorSize) type = bare.element;
    else break;
    if (step.kind === 'pointee') continue;
    const stretch = stretches[stretches.length - 1];
    const stride = sizeOf(type);
    if (!stride) break;
    const count = bare.kind === 'array' ? bare.count : undefined;
    // The bounds of a whole variable are checked by its address, which also works in optimised code.
    const isWhole = isVariable && step === steps[0] && stretches.length === 1;
    const isFlexible = count === 0 || (count === 1 && isLast);
    stretch.subscripts.push({
      name: step.array,
      index: step.index,
      stride,
      count: isWhole || isFlexible || isInUnion ? undefined : count,
    });
    [stretch.offset, stretch.elementBytes, isLast] = [offset, stride, false];
  }
  return stretches;
}

function isChangeable(variable: Variable | undefined): boolean {
  let type = variable?.type;
  while (type?.kind === 'typedef') type = type.target;
  return type?.kind === 'base';
}

function locationOf(variable: Variable, activation: Activation): Location | undefined {
  try {
    return variable.locate(activation);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** Counts the pointers that are loaded one through the other, from a variable or from a call's result. */
function loadsBehind(atom: Atom | undefined): { loads: number; origin?: Atom } {
  if (atom?.kind !== 'pointer') return { loads: 0, origin: atom };
  const bases = atom.from.terms.filter(mayBeBase).map((term) => loadsBehind(term.atom));
  const { loads, origin } = bases.sort((a, b) => b.loads - a.loads)[0] ?? { loads: 0 };
  return { loads: loads + 1, origin };
}

export function loadsIn({ terms }: Sum): number {
  return Math.max(0, ...terms.filter(mayBeBase).map(({ atom }) => loadsBehind(atom).loads));
}

function mayBeBase({ atom, scale }: Term): boolean {
  return scale === 1 && atom.kind !== 'data' && atom.kind !== 'parameter';
}

class Matcher {
  constructor(
    private readonly lvalue: Lvalue,
    private readonly address: Sum,
    private readonly around: Surroundings,
  ) {}

  match(): Match[] | undefined {
    const { lvalue, address } = this;
    const tokens = lvalue.steps.flatMap((step) => (step.kind === 'subscript' ? step.index : []));
    const mayHaveOwnOr = tokens.some(
      (token, at) => token === '|' || (token === '(' && /\w/.test(tokens[at - 1] ?? '')),
    );
    if (address.hasOr && mayHaveOwnOr) return undefined;
    // An unscaled index of 64 bits looks like a pointer, but its load is placed inside the brackets.
    const isIndex = ({ atom }: Term): boolean =>
      atom.kind === 'pointer' && tokens.includes(this.around.tokenAt(atom.pc) ?? '');
    let bases = address.terms.filter(mayBeBase);
    const inlined = bases.map(({ seen }) => seen && this.around.inlinedType(seen.pc)).find(Boolean);
    if (inlined) {
      const own = address.terms.filter(({ seen, scale }) => scale > 1 && seen && !this.around.inlinedType(seen.pc));
      return this.fromCall(inlined, 0, own, undefined);
    }
    if (bases.length > 1) bases = bases.filter((term) => !isIndex(term));
    if (bases.length > 1) bases = bases.filter(({ atom }) => atom.kind !== 'result');
    if (bases.length > 1) return undefined;
    const [base] = bases;
    // The address of a shared or device variable is a constant, so what looks like a base may be an index.
    const result = base?.atom.kind === 'result' && this.around.resultType(base.atom);
    const mayBeIndex = base && (isIndex(base) || (result && !POINTERS.includes(underlying(result).kind)));
    return this.from(base) ?? (mayBeIndex ? this.from(undefined) : undefined);
  }

  private from(base: Term | undefined): Match[] | undefined {
    const { loads, origin } = loadsBehind(base?.atom);
    const terms = this.address.terms.filter((term) => term !== base);
    if (origin?.kind === 'result') return this.fromCall(this.around.resultType(origin), loads, terms, 0);
    const [variable, steps] = this.rootVariable() ?? [];
    if (!variable || !steps) return undefined;
    // Only a kernel knows its own variables by constants.
    if (!base && variable.livesInFrame && this.around.activation.wave.depth > 0) return undefined;
    const stretch = stretchesOf(variable.type, steps, true)[loads - Number(variable.pointerAddress !== undefined)];
    return stretch && this.pair(stretch, terms, this.around.isPart ? undefined : base ? 0 : this.startOf(variable));
  }

  /** The call may be a class's `operator[]`, so the steps that count are those after one of the subscripts. */
  private fromCall(
    type: Type | undefined,
    loads: number,
    terms: Term[],
    start: number | undefined,
  ): Match[] | undefined {
    const { root, steps } = this.lvalue;
    if (!type || !POINTERS.includes(underlying(type).kind)) return undefined;
    for (let first = 0; first < steps.length; first++) {
      if (first === 0 ? root !== undefined : steps[first - 1].kind !== 'subscript') continue;
      const rest = steps.slice(first);
      const stretches = stretchesOf(type, rest, false);
      const walked = stretches.reduce((sum, { subscripts }) => sum + subscripts.length, 0);
      if (walked === rest.filter(({ kind }) => kind === 'subscript').length)
        return stretches[loads + 1] && this.pair(stretches[loads + 1], terms, start);
    }
    return undefined;
  }

  /** A member or a capture is reached through `this`, which the steps then spell out. */
  private rootVariable(): [Variable, readonly LvalueStep[]] | undefined {
    const { root, steps } = this.lvalue;
    const { scope } = this.around;
    const variable = root === undefined ? undefined : this.variableNamed(root);
    if (!variable || root === undefined) return undefined;
    const parameters = scope.parameters();
    if (!variable.livesInFrame || parameters.includes(variable) || scope.locals().includes(variable))
      return [variable, steps];
    const self = parameters.find(({ name }) => name === 'this');
    const pointer = self && underlying(self.type);
    if (!self || pointer?.kind !== 'pointer') return undefined;
    const through = (name: string): LvalueStep[] => [{ kind: 'pointee' }, { kind: 'member', name }];
    const captured = ['this', '__this'].find((name) => memberOf(pointer.target, name));
    if (memberOf(pointer.target, root) || !captured) return [self, [...through(root), ...steps]];
    return [self, [...through(captured), ...(root === 'this' ? [] : through(root)), ...steps]];
  }

  private variableNamed(name: string): Variable | undefined {
    const binding = this.around.scope.lookup(name);
    return binding?.kind === 'variable' ? binding.variable : undefined;
  }

  /** Returns the constant by which the code knows the variable. */
  private startOf(variable: Variable): number | undefined {
    const location = locationOf(variable, this.around.activation);
    if (location?.kind !== 'memory') return undefined;
    return location.address - (location.space === 'global' ? this.around.loadBias : 0);
  }

  private constantOf({ index }: Subscript): number | undefined {
    const sign = index[0] === '-' ? -1 : 1;
    const [token, ...more] = index.slice(sign < 0 ? 1 : 0);
    if (more.length > 0 || token === undefined) return undefined;
    if (LITERAL.test(token)) return sign * Number(token.replace(/[ul]*$/i, ''));
    const binding = this.around.scope.lookup(token);
    if (binding?.kind === 'enumerator') return sign * Number(binding.value);
    const location = binding?.kind === 'variable' ? locationOf(binding.variable, this.around.activation) : undefined;
    if (location?.kind !== 'constant' || location.bytes.length < 4) return undefined;
    return sign * Buffer.from(location.bytes).readInt32LE();
  }

  private mayVary(token: string): boolean {
    return NAME.test(token) ? isChangeable(this.variableNamed(token)) : ['?', '(', '[', '.', '->'].includes(token);
  }

  /** The compiler moves no constant out of such an index. */
  private isPlain({ index }: Subscript): boolean {
    const tokens = index.join(' ').replace(BUILT_IN, '0').split(' ');
    const variables = tokens.map((token) => (NAME.test(token) ? this.variableNamed(token) : undefined));
    const isSumOfVariables = (token: string, at: number): boolean =>
      at % 2 === 1 ? token === '+' || token === '-' : isChangeable(variables[at]);
    return tokens.every(isSumOfVariables) || tokens.every((token, at) => PLAIN.test(token) || variables[at]);
  }

  /** Gives each term to a subscript. One that is not scaled by its stride gets the only one that is left. */
  private assign(varying: readonly Subscript[], terms: readonly Term[]): Map<Subscript, Term> | undefined {
    const assigned = new Map<Subscript, Term>();
    const left = terms.filter((term) => {
      const [fit, ...others] = varying.filter(({ stride }) => stride === term.scale && stride > 1);
      return !fit || others.length > 0 || assigned.has(fit) || !assigned.set(fit, term);
    });
    const free = varying.filter((each) => !assigned.has(each));
    if (left.length > free.length) return undefined;
    if (left.length === 1 && free.length === 1) {
      // The compiler may turn the scaling into masks, but a value that was only loaded is not scaled.
      const { atom, scale } = left[0];
      if (scale % free[0].stride !== 0 && (scale !== 1 || atom.kind !== 'data')) return undefined;
      assigned.set(free[0], left[0]);
    }
    return assigned;
  }

  /** `start` is the part of the address's constant that belongs to its base, if that is known. */
  private pair(stretch: Stretch, terms: readonly Term[], start: number | undefined): Match[] | undefined {
    const { subscripts, elementBytes } = stretch;
    if (subscripts.length === 0) return undefined;
    const constants = new Map(subscripts.map((each) => [each, this.constantOf(each)]));
    const varying = subscripts.filter((each) => constants.get(each) === undefined);
    const assigned = this.assign(varying, terms);
    if (!assigned) return undefined;
    const fixed = subscripts.reduce((sum, each) => sum + (constants.get(each) ?? 0) * each.stride, stretch.offset);
    const isSolved = start !== undefined && assigned.size === terms.length;
    const rest = (this.address.constant - (start ?? 0) - fixed) | 0;
    // In 64 bits, `a[i + 1]` becomes `a[i]` and a constant. That can be undone if only one index can be meant.
    const moved = Math.floor(rest / elementBytes) * elementBytes;
    const loose = varying.filter((each) => !assigned.has(each) || !this.isPlain(each));
    if (isSolved && moved !== 0 && (loose.length === 0 || this.lvalue.isAddressTaken)) return undefined;
    const isSure = (each: Subscript): boolean => {
      if (!loose.includes(each)) return isSolved || assigned.get(each)?.scale === each.stride;
      if (!isSolved) return false;
      // An index with no term is a constant that the debug info lacks, such as a macro, and may be anything.
      if (loose.some((other) => other !== each && !assigned.has(other))) return false;
      return loose.length === 1 ? moved % each.stride === 0 : moved === 0 && !this.mayCancel(each);
    };
    return subscripts.flatMap((each, level): Match[] => {
      const { name, count, stride } = each;
      if (count === undefined || !isSure(each)) return [];
      const outer = subscripts[level - 1];
      const isFirstRow = outer && constants.get(outer) === 0 && outer.stride === count * stride;
      const array = { name, count, flatCount: isFirstRow ? count * (outer.count ?? Infinity) : undefined };
      const common = { array, stride, bytes: elementBytes };
      const isMacro = isSolved && loose.includes(each) && !assigned.has(each) && !this.lvalue.isAddressTaken;
      if (isMacro && each.index.some((token) => this.mayVary(token))) return [];
      const value = isMacro ? moved / stride : constants.get(each);
      if (value !== undefined)
        return value >= 0 && value < count ? [] : [{ ...common, scale: 0, offset: value * stride }];
      const { seen, scale = 0 } = assigned.get(each) ?? {};
      if (!seen || !(seen.register >= VECTOR)) return [];
      return [
        { ...common, pc: seen.pc, register: seen.register - VECTOR, scale, offset: loose.includes(each) ? moved : 0 },
      ];
    });
  }

  /** In `m[i + 1][j - 16]`, the constants of two indices of 64 bits add up to nothing. */
  private mayCancel({ index, count = 0 }: Subscript): boolean {
    const isWide = (token: string): boolean => {
      const type = NAME.test(token) && this.variableNamed(token)?.type;
      return type
        ? underlying(type).kind === 'base' && sizeOf(type) === 8
        : token === 'sizeof' || /^\d.*l/i.test(token);
    };
    const isSmall = index.length === 3 && LITERAL.test(index[2]) && Number.parseInt(index[2], 10) < count;
    return !isSmall && index.some((token) => token === '+' || token === '-') && index.some(isWide);
  }
}

/** Returns undefined if the address is not the lvalue's. A constant index has no `pc`. */
export function matchIndices(lvalue: Lvalue, address: Sum, around: Surroundings): Match[] | undefined {
  return new Matcher(lvalue, address, around).match();
}
