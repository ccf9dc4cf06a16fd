/** C++ names: of an entry, and the parts of one that a user typed. */
import { At, Tag } from './constants.js';
import type { Die } from './die.js';

export function isRecord(die: Die): boolean {
  return die.tag === Tag.structureType || die.tag === Tag.classType || die.tag === Tag.unionType;
}

export function isNamedType(die: Die): boolean {
  return isRecord(die) || die.tag === Tag.enumerationType || die.tag === Tag.typedef;
}

/** The namespaces, classes and scoped enums around an entry, outermost first. A function ends the list. */
export function enclosingScopes(die: Die): Die[] {
  const scopes: Die[] = [];
  for (let scope = die.declaration.parent; scope?.parent; scope = scope.parent) {
    if (scope.tag === Tag.subprogram || scope.tag === Tag.lexicalBlock) break;
    if (scope.tag !== Tag.enumerationType || scope.flag(At.enumClass)) scopes.unshift(scope);
  }
  return scopes;
}

/** Returns the name with its namespaces and classes, as gdb writes it, or undefined if the entry has none. */
export function qualifiedName(die: Die): string | undefined {
  const { name } = die;
  if (name === undefined) return undefined;
  const scopes = enclosingScopes(die).map(
    (scope) => scope.name ?? (scope.tag === Tag.namespace ? '(anonymous namespace)' : undefined),
  );
  return [...scopes.filter((scope) => scope !== undefined), name].join('::');
}

/** One spelling for all the ways to write a name: a space is kept only between two words, and `4U` is `4`. */
export function canonicalName(name: string): string {
  if (!/[ <]/.test(name)) return name;
  return name
    .trim()
    .replace(/\s+/g, ' ')
    .replace(/(?<!\w) | (?!\w)|(?<=\b\d+)[uUlL]+\b/g, '');
}

export interface NameParts {
  /** The components between `::`. The first is empty for a name that starts with `::`. */
  readonly path: readonly string[];
  /** The parameter list and what follows it, such as `(int)const`. */
  readonly parameters?: string;
}

const OPERATOR = /operator(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[-+*/%^&|~!=<>,]+?(?=[(<]|$))/y;
const ANONYMOUS = '(anonymous namespace)';

/** Splits a name at the `::` that are outside brackets. In `f(int)::x`, only the last component keeps its parameters. */
export function splitName(text: string): NameParts {
  const name = canonicalName(text);
  const path: string[] = [];
  let [start, depth] = [0, 0];
  let parametersAt: number | undefined;
  for (let at = 0; at < name.length; at++) {
    OPERATOR.lastIndex = at;
    if (depth === 0 && at === start && OPERATOR.test(name)) at = OPERATOR.lastIndex - 1;
    else if (name.startsWith(ANONYMOUS, at)) at += ANONYMOUS.length - 1;
    else if ('<({['.includes(name[at])) {
      if (depth++ === 0 && name[at] === '(') parametersAt ??= at;
    } else if ('>)}]'.includes(name[at])) depth--;
    else if (depth === 0 && name.startsWith('::', at)) {
      path.push(name.slice(start, parametersAt ?? at));
      parametersAt = undefined;
      start = ++at + 1;
    }
  }
  path.push(name.slice(start, parametersAt));
  return { path, parameters: parametersAt === undefined ? undefined : name.slice(parametersAt) };
}

/** `sum` for the component `sum<int>`. */
export function withoutTemplateArguments(component: string): string {
  OPERATOR.lastIndex = 0;
  const at = component.indexOf('<', OPERATOR.test(component) ? OPERATOR.lastIndex : 0);
  return at > 0 ? component.slice(0, at) : component;
}
