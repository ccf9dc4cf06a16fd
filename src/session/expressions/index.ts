import { attempt, attemptNow, UserError } from '../../common/user-error.js';
import type { Type } from '../../dwarf/types.js';
import { errors as pastErrors } from '../../history/errors.js';
import { globalScope, prepareCall } from '../../source/frames/index.js';
import type { Frame, LaneRef, Location, Scope, Variable } from '../../source/frames/model.js';
import { wholeNumberOf } from '../../source/values/convert.js';
import { printedText, summaryText, valueText } from '../../source/values/format.js';
import type { FormatLetter, Value } from '../../source/values/model.js';
import { parsePrintfFormat, printfText } from '../../source/values/printf.js';
import { fetched, locatedValue, VOID_VALUE } from '../../source/values/value.js';
import type { Context } from '../context.js';
import type { HostView } from '../host/view.js';
import type { CallRequest, Evaluation } from './calls.js';
import { compileCondition } from './conditions.js';
import { withEntryValue } from './entry-values.js';
import type { Environment, LanePlace } from './environment.js';
import { expressionErrors } from './errors.js';
import { evaluate, evaluateAll, parserFor } from './evaluate.js';
import { HostLink, SharedWithGdb } from './host-link.js';
import { dollarNames } from './languages.js';
import type { Condition, Evaluator, NamedText, Prepared, WatchedExpression } from './model.js';
import { tritonVariables, tritonVariableTexts } from './python/variables.js';
import { SessionStore } from './session-store.js';
import { assignedIn, keptNames, textForHost, tokensOf, withHostNames } from './sides.js';
import { unescaped } from './tokens.js';
import { isHistoryName, UserValues } from './user-values.js';
import { watchExpression } from './watching.js';

/** What lasts from one evaluation to the next, wherever the focus is. */
export class EvaluatorMemory {
  readonly values = new UserValues();
  readonly warnings = new Set<string>();
  private shared?: SharedWithGdb;

  /** Each program gets a gdb of its own, which starts with no values. */
  sharedWith(host: HostView | undefined): SharedWithGdb {
    if (!this.shared || this.shared.connection !== host?.connection)
      this.shared = new SharedWithGdb(host?.connection, this.values);
    return this.shared;
  }
}

export class FocusEvaluator implements Evaluator {
  private readonly values: UserValues;

  constructor(
    private readonly context: Context,
    private readonly memory: EvaluatorMemory,
  ) {
    this.values = memory.values;
  }

  private get link(): HostLink {
    const { host } = this.context;
    return new HostLink(host, this.memory.sharedWith(host), this.values, (name) => this.typeNamed(name));
  }

  environment(chosen?: Frame): Environment {
    try {
      const frame = chosen ?? this.context.focusedFrame();
      const thread = frame && this.context.focusedWave();
      const environment = this.environmentFor(frame?.scope, frame && thread && { thread, activation: frame });
      return { ...environment, triton: frame?.triton };
    } catch (error) {
      if (error instanceof UserError) return { ...this.environmentFor(undefined), whyNoLane: error };
      throw error;
    }
  }

  private environmentFor(scope: Scope | undefined, place?: LanePlace): Environment {
    const { context } = this;
    return {
      scope: scope ?? globalScope(context.symbols, context.lastSource?.path),
      store: new SessionStore(context, place?.activation),
      symbols: context.symbols,
      settings: context.settings,
      target: context.device?.target,
      values: this.values,
      place,
      sessionVariable: (name) => context.variable(name),
      warn: (text) => this.memory.warnings.add(text),
      onRegister: (written) => written && context.noteChange(),
    };
  }

  takeWarnings(): string[] {
    const warnings = [...this.memory.warnings];
    this.memory.warnings.clear();
    return warnings;
  }

  typeNamed(name: string): Type | undefined {
    try {
      return parserFor(name, this.environmentFor(undefined)).wholeType();
    } catch (error) {
      if (error instanceof UserError) return undefined;
      throw error;
    }
  }

  async takeFromHost(expression: string): Promise<void> {
    if (!this.context.host || !expression.includes('$')) return;
    const environment = this.environment();
    // C's tokens are not Python's, but for the names that start with `$`.
    const text = environment.triton
      ? dollarNames(expression)
          .map((name) => `$${name}`)
          .join(' ')
      : expression;
    const names = keptNames(tokensOf(text), environment);
    if (names.some(isHistoryName)) await this.link.catchUp();
    for (const name of names.filter((each) => !isHistoryName(each))) await this.link.pull(name);
  }

  async forHost(expression: string): Promise<string | undefined> {
    if (!this.context.host) return undefined;
    await this.link.flush();
    await this.takeFromHost(expression);
    const plain = await textForHost(expression, this.environment(), this.link);
    const text = plain && (await this.context.requireHost().withOperatorsNamed(plain));
    const target = text && assignedIn(text);
    if (target) await this.noteHostAssignment(target);
    return text;
  }

  /** gdb is about to assign to this, and writes where no recording would see it. */
  private async noteHostAssignment(target: string): Promise<void> {
    const { inferior } = this.context;
    if (inferior.inPast) throw pastErrors.writesInPast();
    if (!inferior.history || !inferior.client) return;
    const numberOf = async (text: string): Promise<number> =>
      Number(await attempt(() => this.context.requireHost().evaluate(`(unsigned long) ${text}`)));
    // Asking for the address must not repeat a side effect.
    const start = /\+\+|--|\w\(/.test(target) ? Number.NaN : await numberOf(`&(${target})`);
    if (!inferior.device?.memory.allocationAt(start)) return;
    const written = [{ start, end: start + (await numberOf(`sizeof (${target})`)) }];
    inferior.history?.recording.change({ kind: 'debugger', written }, () => {});
  }

  async concernsDevice(expression: string): Promise<boolean> {
    return (await this.forHost(expression)) === undefined;
  }

  async prepare(expression: string, frame?: Frame): Promise<Prepared> {
    await this.takeFromHost(expression);
    const environment = this.environment(frame);
    const root = parserFor(expression, environment).expression();
    return { root, environment: await withHostNames(root, environment, this.link) };
  }

  async evaluate(expression: string): Promise<Value> {
    return this.run(await this.prepare(expression));
  }

  run({ root, environment }: Prepared): Promise<Value> {
    return this.drive(evaluate(root, environment), environment);
  }

  private async drive<T>(evaluation: Evaluation<T>, environment: Environment): Promise<T> {
    try {
      let step = evaluation.next();
      while (!step.done) step = evaluation.next(await this.call(step.value, environment));
      return step.value;
    } finally {
      await this.link.flush();
    }
  }

  private async call({ callee, returns, args }: CallRequest, { place, store }: Environment): Promise<Value> {
    const thread = this.context.focusedWave();
    const { device } = this.context;
    if (!thread || !place || !device) throw expressionErrors.cannotCall('a host thread');
    const call = prepareCall(place.activation, callee, args, device.memory);
    try {
      await this.context.runCall(thread);
      const result = call.result();
      return result ? { type: returns, contents: fetched(store, locatedValue(returns, result)).contents } : VOID_VALUE;
    } finally {
      call.restore();
      this.context.noteChange();
    }
  }

  async integer(expression: string): Promise<bigint> {
    const text = await this.forHost(expression);
    if (text === undefined) return wholeNumberOf(this.environment().store, await this.evaluate(expression));
    const answer = await this.context.requireHost().console(`output/d (long long) (${text})`);
    await this.takeFromHost(expression);
    return BigInt(/-?\d+\s*$/.exec(answer)?.[0] ?? 0);
  }

  format(value: Value, letter?: FormatLetter): string {
    const { store, settings } = this.environment();
    return printedText(store, value, settings, letter);
  }

  async record(value: Value): Promise<number> {
    const whole = fetched(this.environment().store, value);
    await this.link.catchUp();
    const number = this.values.record(whole);
    await this.link.flush();
    return number;
  }

  async setVariables(variables: Readonly<Record<string, Value>>): Promise<void> {
    for (const [name, value] of Object.entries(variables)) this.values.setVariable(name, value);
    await this.link.flush();
  }

  valueAt(type: Type, location: Location, lane: LaneRef): Value {
    return {
      type,
      contents: fetched(new SessionStore(this.context, lane), locatedValue(type, location)).contents,
      place: location.kind === 'optimized_out' ? location : undefined,
    };
  }

  frameArguments(frame: Frame): NamedText[] {
    if (frame.triton) {
      const which = this.context.settings.printFrameArguments;
      if (which === 'none') return tritonVariables(frame, true).map(({ name }) => ({ name, value: '...' }));
      return tritonVariableTexts(this.environment(frame), true, which === 'all' ? 'line' : 'brief');
    }
    const settings = { ...this.context.settings, printPretty: false, printArray: false };
    const textOf = (variable: Variable): string =>
      this.variableTexts([variable], frame, (store, value) => summaryText(store, value, settings))[0].value;
    const parameters = frame.scope.parameters().filter(({ name }) => !name.endsWith('@entry'));
    return parameters.flatMap((parameter) => {
      const { name, locate, atEntry } = parameter;
      const isThere = (find: Variable['locate']): boolean => attemptNow(() => find(frame))?.kind !== 'optimized_out';
      const isLost = !isThere(locate);
      const isWanted = isLost || settings.printEntryValues !== 'default';
      const passed = isWanted && atEntry && isThere(atEntry) ? textOf({ ...parameter, locate: atEntry }) : undefined;
      return withEntryValue(settings.printEntryValues, { name, value: textOf(parameter), isLost }, passed);
    });
  }

  frameParameters(frame: Frame): NamedText[] {
    if (frame.triton) return tritonVariableTexts(this.environment(frame), true, 'line');
    return this.variableTexts(frame.scope.parameters(), frame);
  }

  frameLocals(frame: Frame): NamedText[] {
    if (frame.triton) return tritonVariableTexts(this.environment(frame), false, 'line');
    return this.variableTexts(frame.scope.locals(), frame);
  }

  private variableTexts(
    variables: readonly Variable[],
    frame: Frame,
    show = (store: SessionStore, value: Value): string => valueText(store, value, this.context.settings),
  ): NamedText[] {
    const store = new SessionStore(this.context, frame);
    return variables.map((variable) => {
      const { name } = variable;
      try {
        return { name, value: show(store, locatedValue(variable.type, variable.locate(frame))) };
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        return { name, value: `<error reading variable: ${error.message}>` };
      }
    });
  }

  async printf(argument: string): Promise<string> {
    const [, quoted, rest] = /^"((?:[^"\\]|\\.)*)"\s*(.*)$/s.exec(argument.trim()) ?? [];
    if (quoted === undefined) throw expressionErrors.badFormatString();
    if (rest && !rest.startsWith(',')) throw expressionErrors.badPrintfArguments();
    const list = rest.slice(1).trim();
    const forHost = list ? await this.forHost(list) : undefined;
    if (forHost !== undefined) {
      const text = await this.context.requireHost().console(`printf "${quoted}", ${forHost}`);
      await this.takeFromHost(list);
      return text;
    }
    const format = parsePrintfFormat(Buffer.from(unescaped(quoted)).toString());
    const own = this.environment();
    const operands = list ? parserFor(list, own).expressions() : [];
    const environment = await withHostNames({ kind: 'comma', operands }, own, this.link);
    const { store, settings } = environment;
    const values = await this.drive(evaluateAll(operands, environment), environment);
    return printfText(store, format, values, (value) => valueText(store, value, settings));
  }

  compileCondition(expression: string, scope: Scope): Condition {
    return compileCondition(expression, (place) => this.environmentFor(scope, place));
  }

  async watch(expression: string, byLocation: boolean): Promise<WatchedExpression> {
    const { root, environment } = await this.prepare(expression);
    const store = new SessionStore(this.context, environment.place?.activation, Number.POSITIVE_INFINITY);
    return watchExpression(expression, root, { ...environment, store }, byLocation);
  }
}
