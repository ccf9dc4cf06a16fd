/**
 * Walks an expression. The walk is a generator that yields each call of a device function and is resumed with the
 * result, so an expression that calls nothing needs no promise.
 */
import { type Type, underlying } from '../../dwarf/types.js';
import { addressIn, type Conversion, decayed, wholeNumberOf } from '../../source/values/convert.js';
import { valueErrors } from '../../source/values/errors.js';
import { plainType } from '../../source/values/hip-types.js';
import type { Value } from '../../source/values/model.js';
import { addressAt } from '../../source/values/pointers.js';
import * as types from '../../source/values/types.js';
import {
  addressOf,
  assigned,
  booleanValue,
  bytesOf,
  fetched,
  integerOf,
  integerValue,
  memoryValue,
  referent,
  targetOf,
} from '../../source/values/value.js';
import { addressed, dataMember, dereferenced, indexed, listed, memberAt, objectOf, repeated } from './access.js';
import {
  bestCandidate,
  type Candidate,
  callRequest,
  chosenCandidate,
  conversionCost,
  type Evaluation,
  functionsNamed,
  functionValue,
  LENIENT,
  methodsOf,
  overloadsOperators,
  parametersOf,
} from './calls.js';
import { convertedByProgram, hasClassConversion, truthOf } from './class-conversions.js';
import { builtInFunction } from './convenience-functions.js';
import { type Environment, typesOnly } from './environment.js';
import { expressionErrors } from './errors.js';
import { type ExpressionParser, speaksPython, TwoLanguageParser } from './languages.js';
import { withMacrosExpanded } from './macro-expansion.js';
import { isMdspanOperation, mdspanOperation } from './mdspan-operations.js';
import { dollarValue, isUserVariable, nameValue } from './names.js';
import { arithmetic, compared, unary } from './operators.js';
import { Parser } from './parser.js';
import { evaluatePython } from './python/evaluate.js';
import type { Node, Operation } from './syntax.js';
import { DEEPEST_NESTING } from './type-parser.js';
import { ownVectorProducts } from './vector-products.js';

export function parserFor(text: string, environment: Environment): ExpressionParser {
  const inC = (): Parser => cParserFor(text, environment);
  return speaksPython(text, environment) ? new TwoLanguageParser(text, environment, inC) : inC();
}

function cParserFor(text: string, environment: Environment): Parser {
  const { scope } = environment;
  const expanded = scope.macro ? withMacrosExpanded(text, scope.macro) : text;
  return new Parser(expanded, scope, (node) => typeOf(node, environment));
}

/** `where` names the kind of expression, for the error if it calls a device function. */
export function evaluateNow(node: Node, environment: Environment, where: string): Value {
  const step = evaluate(node, environment).next();
  if (!step.done) throw expressionErrors.cannotCall(where);
  return step.value;
}

export function typeOf(node: Node, environment: Environment): Type {
  // A shape can depend on the elements, as that of `x[x > 0]` does.
  if (node.kind === 'python')
    return evaluatePython(node.tree, { ...environment, typesOnly: true, warn: () => {} }).type;
  return evaluateNow(node, typesOnly(environment), 'a type').type;
}

export function* evaluate(node: Node, environment: Environment): Evaluation {
  switch (node.kind) {
    case 'literal':
      return node.value;
    case 'name':
      return nameValue(node, environment);
    case 'dollar':
      return dollarValue(node.name, environment);
    case 'python':
      return evaluatePython(node.tree, environment);
    case 'logical': {
      const left = yield* holdsIn(node.operands[0], environment);
      if (left === (node.operator === '||')) return booleanValue(left);
      return booleanValue(yield* holdsIn(node.operands[1], environment));
    }
    case 'conditional': {
      const holds = yield* holdsIn(node.operands[0], environment);
      return yield* evaluate(node.operands[holds ? 1 : 2], environment);
    }
    case 'sizeof': {
      const type = typeOf(node.operands[0], environment);
      return integerValue(types.UNSIGNED_LONG, types.sizeOfComplete(types.asReference(type)?.target ?? type));
    }
    case 'assignment':
      return yield* assignment(node, environment);
    case 'cast':
      return yield* convert(yield* evaluate(node.operands[0], environment), node.type, node.how, environment);
    case 'member': {
      const object = yield* objectFor(node, environment);
      return (
        dataMember(environment.store, object, node.name, node.arrow) ?? methodValue(object, node.name, environment)
      );
    }
    case 'call':
      return yield* call(node.operands[0], node.operands.slice(1), environment);
    case 'index':
      return yield* subscript(node, environment);
    default:
      return yield* operate(node, yield* evaluateAll(node.operands, environment), environment);
  }
}

function* operate(node: Operation, operands: readonly Value[], environment: Environment): Evaluation {
  const operator = overloadedOperator(node, operands, environment);
  if (operator) return yield* callOperator(operator, operands, environment);
  const product = node.kind === 'arithmetic' ? ownVectorProducts(node.operator, operands, environment) : undefined;
  return product ? yield* invoke(product, operands, environment) : applied(node, operands, environment);
}

/** As in C++23, commas between the brackets of a class separate the arguments of its operator. */
function* subscript(node: Operation, environment: Environment): Evaluation {
  const [container, inside] = node.operands;
  const object = yield* evaluate(container, environment);
  const isList = inside.kind === 'comma' && overloadsOperators(environment.store, object);
  const indices = yield* evaluateAll(isList ? inside.operands : [inside], environment);
  if (isMdspanOperation(object.type)) return mdspanOperation(environment, object, undefined, indices);
  return yield* operate(node, [object, ...indices], environment);
}

export function* holdsIn(node: Node, environment: Environment): Evaluation<boolean> {
  return yield* truthOf(yield* evaluate(node, environment), environment, invoke);
}

function convert(value: Value, type: Type, how: Conversion, environment: Environment): Evaluation {
  return convertedByProgram(value, type, how, environment, invoke);
}

/** What stands on the left of `.` or `->`, once each `operator->` has been followed. */
export function* objectFor(
  node: Pick<Operation & { kind: 'member' }, 'arrow' | 'operands'>,
  environment: Environment,
): Evaluation {
  let object = yield* evaluate(node.operands[0], environment);
  for (let depth = 0; node.arrow && depth < DEEPEST_NESTING; depth++) {
    const methods = methodsOf(environment, referent(environment.store, object), 'operator->');
    if (!methods) break;
    object = yield* invoke(methods, [], environment);
  }
  return object;
}

export function* evaluateAll(nodes: readonly Node[], environment: Environment): Evaluation<Value[]> {
  const values: Value[] = [];
  for (const node of nodes) values.push(yield* evaluate(node, environment));
  return values;
}

/** The operations that evaluate all their operands first. */
function applied(node: Operation, operands: readonly Value[], environment: Environment): Value {
  const { store } = environment;
  const [first, second] = operands;
  switch (node.kind) {
    case 'unary':
      return unary(store, node.operator, first);
    case 'arithmetic':
      return arithmetic(environment, node.operator, first, second);
    case 'comparison':
      return booleanValue(compared(store, node.operator, first, second));
    case 'memberAt':
      return memberAt(store, first, second);
    case 'at':
      return memoryValue(node.type, addressIn(store, first));
    case 'space': {
      const offset = decayed(store, first);
      if (types.isFloat(offset.type)) throw expressionErrors.spaceNotIntegral();
      const address = addressAt(node.space, wholeNumberOf(store, offset));
      return integerValue(types.pointerTo(types.VOID, node.space), address.offset);
    }
    case 'dereference':
      return dereferenced(store, first);
    case 'address':
      return addressed(store, first);
    case 'index':
      return indexed(store, first, second);
    case 'repeat':
      return repeated(store, first, environment.typesOnly ? atLeastOne(node, second, environment) : second);
    case 'list':
      return listed(store, operands, elementType(operands.map((item) => referent(store, item).type)));
    default:
      return operands[operands.length - 1];
  }
}

/** Where only types matter, a length that is read from memory is zero, which `@` would refuse. */
function atLeastOne(node: Operation, length: Value, { store }: Environment): Value {
  const isUnknown = node.operands[1].kind !== 'literal' && types.isIntegral(length.type);
  return isUnknown && integerOf(store, length) < 1n ? integerValue(types.INT, 1) : length;
}

function elementType(items: readonly Type[]): Type {
  if (items.every((item) => types.sameType(item, items[0]))) return items[0];
  if (items.every(types.isArithmetic)) return items.reduce(types.commonType);
  throw expressionErrors.unevenElements();
}

function* assignment(node: Operation & { kind: 'assignment' }, environment: Environment): Evaluation {
  const { store } = environment;
  const [left, right] = node.operands;
  const named = yield* evaluate(left, environment);
  const source = yield* evaluate(right, environment);
  const target = referent(store, named);
  const isVariable = left.kind === 'dollar' && isUserVariable(left.name, environment);
  const own = isVariable ? undefined : assignmentOperators(target, source, node.operator ?? '', environment);
  if (node.isStep && !isVariable && overloadsOperators(store, target))
    return yield* callOperator(
      `operator${node.operator?.repeat(2)}`,
      node.givesOld ? [target, source] : [target],
      environment,
    );
  if (own) return referent(store, yield* invoke(own, [source], environment));
  const product = node.operator && ownVectorProducts(`${node.operator}=`, [target, source], environment);
  if (product) return referent(store, yield* invoke(product, [target, source], environment));
  const old = node.operator ? fetched(store, target) : target;
  const result = node.operator ? arithmetic(environment, node.operator, old, source) : source;
  let updated: Value;
  if (isVariable) {
    // A convenience variable takes the type of whatever it is given.
    const isCode = underlying(result.type).kind === 'function';
    updated = fetched(store, isCode ? decayed(store, result) : referent(store, result));
    if (!environment.typesOnly) environment.values.setVariable(left.name, updated);
  } else {
    if (!target.place) throw target.frozen ? valueErrors.notModifiable() : valueErrors.notAnLvalue();
    const bytes = bytesOf(store, yield* convert(result, target.type, 'implicit', environment));
    updated = environment.typesOnly ? target : assigned(store, target, bytes);
    if (target.bitField && updated.contents && Buffer.compare(updated.contents.bytes, bytes) !== 0) {
      environment.warn(`Value does not fit in ${target.bitField.size} bits.`);
    }
  }
  return node.givesOld ? { type: old.type, contents: old.contents } : updated;
}

/**
 * The class's own `operator=` or `operator+=`, if it declares one for that operand. An object of the same class is
 * copied byte by byte where that operator has no code, as in GDB.
 */
function assignmentOperators(
  target: Value,
  source: Value,
  sign: string,
  environment: Environment,
): Candidate[] | undefined {
  if (plainType(target.type) !== target.type) return undefined;
  const name = `operator${sign}=`;
  const declared = types.asRecord(target.type)?.methods?.filter((method) => method.name.startsWith(name)) ?? [];
  const methods = methodsOf(environment, target, name) ?? [];
  const costOf = (parameter = types.VOID): number => conversionCost(source.type, parameter);
  const withCode = Math.min(...methods.map((method) => costOf(parametersOf(method)[0])));
  const best = Math.min(withCode, ...declared.map(({ type }) => costOf(type.parameters[1])));
  if (best >= LENIENT) return undefined;
  if (withCode === best) return methods;
  return !sign && types.sameType(referent(environment.store, source).type, target.type) ? undefined : [];
}

function methodValue(object: Value, name: string, environment: Environment): Value {
  const whole = objectOf(environment.store, object);
  const methods = methodsOf(environment, whole, name);
  if (!methods) throw expressionErrors.noMember(name, Boolean(types.asRecord(whole.type)?.methods?.length));
  if (methods.length === 0) throw expressionErrors.noCode();
  return functionValue(
    methods.map((method) => (environment.typesOnly ? undefined : method.dispatch?.()) ?? method.callee),
  );
}

function* call(callee: Node, argumentNodes: readonly Node[], environment: Environment): Evaluation {
  const builtIn = builtInFunction(callee);
  if (builtIn) return builtIn(yield* evaluateAll(argumentNodes, environment), environment);
  const meant = yield* candidatesFor(callee, environment);
  const args = yield* evaluateAll(argumentNodes, environment);
  if (Array.isArray(meant)) return yield* invoke(meant, args, environment);
  return mdspanOperation(environment, meant.mdspan, meant.method, args);
}

/** Whether this is a call that needs device code. */
export function callsDevice(node: Node, environment: Environment): boolean {
  if (node.kind !== 'call' || builtInFunction(node.operands[0])) return false;
  return Array.isArray(candidatesFor(node.operands[0], typesOnly(environment)).next().value);
}

function* candidatesFor(
  callee: Node,
  environment: Environment,
): Evaluation<Candidate[] | { mdspan: Value; method?: string }> {
  const { store, symbols } = environment;
  let target: Value;
  if (callee.kind === 'member') {
    const object = yield* objectFor(callee, environment);
    if (isMdspanOperation(object.type, callee.name)) return { mdspan: object, method: callee.name };
    const member = dataMember(store, object, callee.name, callee.arrow);
    const methods = member ? undefined : methodsOf(environment, objectOf(store, object), callee.name);
    if (methods) return methods;
    if (!member) throw expressionErrors.noMember(callee.name);
    target = member;
  } else {
    const methods = callee.kind === 'name' ? ownMethods(callee.name, environment) : undefined;
    if (methods && callee.kind === 'name' && callee.binding?.kind !== 'variable') return methods;
    target = yield* evaluate(callee, environment);
  }
  if (isMdspanOperation(target.type)) return { mdspan: target };
  if (target.overloads) return target.overloads.map((each) => ({ callee: each }));
  const functor = methodsOf(environment, referent(store, target), 'operator()');
  if (functor) return functor;
  const record = types.asRecord(referent(store, target).type);
  if (record) throw expressionErrors.noCallOperator(record.name ?? record.kind);
  const pointer = decayed(store, target);
  const code = types.asPointer(pointer.type)?.target;
  if (!code || underlying(code).kind !== 'function') throw expressionErrors.notCallable();
  const entry = Number(targetOf(store, pointer).offset);
  const found = symbols.functionAt(entry);
  if (found?.entry === entry) return [{ callee: found }];
  if (!environment.typesOnly) throw expressionErrors.notCallable();
  return [{ callee: { name: '', signature: '', type: underlying(code) } as Candidate['callee'] }];
}

/** The methods of `this` that a bare name stands for. */
function ownMethods(name: string, environment: Environment): Candidate[] | undefined {
  const binding = environment.scope.lookup('this');
  if (binding?.kind !== 'variable' || name.includes('::')) return undefined;
  const self = nameValue({ kind: 'name', name: 'this', binding }, environment);
  const record = types.asPointer(self.type)?.target;
  // `this` is read only if it is needed, as it may be optimized out.
  if (!record || !methodsOf(environment, { type: record }, name)) return undefined;
  return methodsOf(environment, dereferenced(environment.store, self), name);
}

function* invoke(candidates: readonly Candidate[], args: readonly Value[], environment: Environment): Evaluation {
  // Each code object has its own copy of a function, and its own globals.
  const here = environment.scope.function?.code;
  const nearest = [...candidates].sort((a, b) => Number(b.callee.code === here) - Number(a.callee.code === here));
  const chosen = chosenCandidate(nearest, args, hasClassConversion);
  const passed: Value[] = [];
  for (const [index, parameter] of parametersOf(chosen).entries())
    passed.push(yield* convert(args[index], parameter, 'implicit', environment));
  const request = callRequest(environment, chosen, passed);
  return environment.typesOnly ? memoryValue(request.returns, { space: 'global', offset: 0n }) : yield request;
}

function overloadedOperator(node: Operation, operands: readonly Value[], { store }: Environment): string | undefined {
  const sign = 'operator' in node ? node.operator : { index: '[]', dereference: '*' }[node.kind as string];
  const objects = node.kind === 'index' ? operands.slice(0, 1) : operands;
  return sign && objects.some((operand) => overloadsOperators(store, operand)) ? `operator${sign}` : undefined;
}

function* callOperator(name: string, operands: readonly Value[], environment: Environment): Evaluation {
  const { scope, store } = environment;
  const [first, ...rest] = operands;
  const object = referent(store, first);
  const methods = methodsOf(environment, object, name);
  if (methods && bestCandidate(methods, rest)) return yield* invoke(methods, rest, environment);
  const functions = functionsNamed(scope, name).map((callee) => ({ callee }));
  if (bestCandidate(functions, operands)) return yield* invoke(functions, operands, environment);
  if (name === 'operator!' && !methods) return booleanValue(!(yield* truthOf(object, environment, invoke)));
  // The operands are not converted to numbers instead: an operator that the device never uses leaves no debug info.
  throw methods?.length === 0 && addressOf(object) ? expressionErrors.noCode() : expressionErrors.noSymbol(name);
}
