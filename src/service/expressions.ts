/** Expressions at one focus. One that concerns only the host is gdb's, and any other is evaluated here. */

import { lazy } from '../common/collections.js';
import { attempt, attemptNow, UserError } from '../common/user-error.js';
import type { Macro } from '../dwarf/macros.js';
import type { Type } from '../dwarf/types.js';
import { underlying } from '../dwarf/types.js';
import { parseLocation, sitesOf } from '../session/breakpoints/location.js';
import { kernelLineOf } from '../session/breakpoints/python-locations.js';
import type { Context } from '../session/context.js';
import { completions } from '../session/expressions/completion.js';
import type { Environment } from '../session/expressions/environment.js';
import { parserFor, typeOf } from '../session/expressions/evaluate.js';
import { speaksPython } from '../session/expressions/languages.js';
import { withMacrosExpanded } from '../session/expressions/macro-expansion.js';
import type { Evaluator, NamedText } from '../session/expressions/model.js';
import { dollarValue } from '../session/expressions/names.js';
import { completionsInSource } from '../session/expressions/python/completion.js';
import { nodesOf } from '../session/expressions/syntax.js';
import { BUILT_IN_VARIABLES } from '../session/expressions/wave-variables.js';
import type { LaneCell as OwnLaneCell } from '../session/inspection/lane-table.js';
import { laneTable } from '../session/inspection/lane-table.js';
import type { LaneValue } from '../session/inspection/lane-values.js';
import { laneValues } from '../session/inspection/lane-values.js';
import { type NumberArray, numberArrayOf } from '../session/inspection/number-array.js';
import { passiveValue, preparePassive } from '../session/inspection/passive.js';
import { tensorArray, tensorIn } from '../session/inspection/tensor-array.js';
import { mayHaveEffect } from '../session/tree/value-tree.js';
import { scopeAt } from '../source/frames/index.js';
import { isOpenCl } from '../source/frames/shared-memory/declarations.js';
import { programSymbols } from '../source/symbols/index.js';
import type { SourcePosition } from '../source/symbols/model.js';
import type { PythonValue } from '../source/tensors/model.js';
import { addressIn, isTrue } from '../source/values/convert.js';
import { printedText, valueText } from '../source/values/format.js';
import { asMdspan } from '../source/values/mdspans.js';
import type { Address, FormatLetter, PrintSettings, Value } from '../source/values/model.js';
import { globalAddress } from '../source/values/pointers.js';
import { typeDefinition } from '../source/values/type-definition.js';
import { typeName } from '../source/values/type-names.js';
import { asArray, asPointer, asReference, asVector } from '../source/values/types.js';
import type { Handles } from './handles.js';
import type { Thread } from './model.js';

export interface PrintRequest {
  readonly letter?: FormatLetter;
  readonly settings?: PrintSettings;
  /** The value goes into the value history. */
  readonly records?: boolean;
  readonly skipsVoid?: boolean;
}

export interface LaneCell extends Omit<OwnLaneCell, 'thread' | 'elsewhere'> {
  readonly thread: Thread;
  /** Set if the lane is not at the place of the frame in focus. Its value is the one that it has where it is. */
  readonly elsewhere?: { readonly position?: SourcePosition };
}

/** An expression that a view shows again at each stop, and that therefore cannot change the program. */
export interface PassiveExpression {
  readonly type: string;
  /** It is a value of a Triton program instance, which is the same in all lanes. */
  readonly isPython: boolean;
  /** It is an array, a pointer, an mdspan or a tensor. */
  readonly hasElements: boolean;
  text(): string;
  /**
   * Throws `NoElements` if it cannot be seen as a row of numbers. Of elements that hold several, this gives `field`.
   * Of a tensor with more than two axes, `plane` chooses one matrix.
   */
  numbers(field?: string, plane?: readonly number[]): NumberArray;
  /** Its value in each lane of some waves. */
  inLanes(waves: readonly Thread[]): Promise<LaneCell[]>;
}

function passivePython({ store, settings }: Environment, value: Value, python: PythonValue): PassiveExpression {
  return {
    type: typeName(value.type),
    isPython: true,
    hasElements: tensorIn(python) !== undefined,
    text: () => valueText(store, value, settings),
    numbers: (_, plane) => tensorArray(python, plane),
    inLanes: async () => [],
  };
}

export class Expressions {
  private readonly evaluator: Evaluator;

  constructor(
    private readonly handles: Handles,
    private readonly context: Context,
  ) {
    this.evaluator = context.evaluator;
  }

  /** The expression as it must be handed to gdb, or undefined if it is the device's. */
  forHost(expression: string): Promise<string | undefined> {
    return this.evaluator.forHost(expression);
  }

  /** Takes in the history and the variables that the expression names. Call it after gdb has evaluated one. */
  takeFromHost(expression: string): Promise<void> {
    return this.evaluator.takeFromHost(expression);
  }

  /** What went amiss without stopping an evaluation, since the last call. */
  takeWarnings(): string[] {
    return this.evaluator.takeWarnings();
  }

  /** This works on either side, as do the next six. */
  integer(expression: string): Promise<bigint> {
    return this.evaluator.integer(expression);
  }

  /** Whether it is true, as `if` and `while` ask. */
  async holds(expression: string): Promise<boolean> {
    const { evaluator } = this;
    const environment = evaluator.environment();
    if (!speaksPython(expression, environment)) return (await evaluator.integer(expression)) !== 0n;
    return isTrue(environment.store, await evaluator.evaluate(expression));
  }

  /** Whether it may hold an assignment, or a call of one of the program's functions. */
  mayHaveEffect(expression: string): boolean {
    const environment = this.evaluator.environment();
    const root = environment.triton && attemptNow(() => parserFor(expression, environment).expression());
    return root?.kind === 'python'
      ? nodesOf(root).some(({ kind }) => kind === 'assignment')
      : mayHaveEffect(expression);
  }

  /** `argument` is a format and its values, as in `"%d\n", x`. */
  printf(argument: string): Promise<string> {
    return this.evaluator.printf(argument);
  }

  async text(expression: string): Promise<string> {
    const { evaluator, context } = this;
    const forHost = await evaluator.forHost(expression);
    if (forHost === undefined) {
      const value = await evaluator.evaluate(expression);
      return valueText(evaluator.environment().store, value, context.settings);
    }
    const text = await context.requireHost().evaluate(forHost);
    await evaluator.takeFromHost(expression);
    if (mayHaveEffect(expression)) context.noteChange();
    return text;
  }

  /** The value as `print` shows it, with no entry in the value history. */
  async output(expression: string, letter?: FormatLetter): Promise<string> {
    const { evaluator } = this;
    const forHost = await evaluator.forHost(expression);
    if (forHost === undefined) return evaluator.format(await evaluator.evaluate(expression), letter);
    const text = await this.context.requireHost().console(`output${letter ? `/${letter}` : ''} ${forHost}`);
    await evaluator.takeFromHost(`${expression}, $`);
    return text;
  }

  async address(expression: string): Promise<Address> {
    return (await this.evaluator.concernsDevice(expression))
      ? this.deviceAddress(expression)
      : globalAddress(await this.integer(expression));
  }

  /** This is for an expression of the device's, as are the next three. */
  async deviceAddress(expression: string): Promise<Address> {
    const value = await this.evaluator.evaluate(expression);
    return addressIn(this.evaluator.environment().store, value);
  }

  /** Undefined for a void that is skipped. */
  async print(expression: string, request: PrintRequest): Promise<{ text: string; number?: number } | undefined> {
    const { evaluator } = this;
    const value = await evaluator.evaluate(expression);
    if (request.skipsVoid && underlying(value.type).kind === 'void') return undefined;
    const text = printedText(
      evaluator.environment().store,
      value,
      request.settings ?? this.context.settings,
      request.letter,
    );
    return { text, number: request.records ? await evaluator.record(value) : undefined };
  }

  /** Evaluates it for its effect. `onNoEffect` is called first, if it has no assignment and no call. */
  async perform(expression: string, onNoEffect?: () => void): Promise<void> {
    const prepared = await this.evaluator.prepare(expression);
    if (!nodesOf(prepared.root).some(({ kind }) => kind === 'assignment' || kind === 'call')) onNoEffect?.();
    await this.evaluator.run(prepared);
  }

  /** `text` is an expression or a type. Undefined if it is a type that only host code uses. */
  async typeOf(text: string, form: 'name' | 'definition' | 'offsets'): Promise<string | undefined> {
    const { evaluator } = this;
    let type: Type;
    let isPython = false;
    try {
      const named = parserFor(text, evaluator.environment()).wholeType();
      // For the name of a typedef, `whatis` unrolls one level.
      if (named) type = named.kind === 'typedef' ? named.target : named;
      else {
        const { root, environment } = await evaluator.prepare(text);
        type = typeOf(root, environment);
        isPython =
          root.kind === 'python' ||
          (root.kind === 'dollar' && dollarValue(root.name, environment).python !== undefined);
      }
    } catch (error) {
      const isName = error instanceof UserError && /^No \w+ (type|")/.test(error.message) && /^[\w :]+$/.test(text);
      if (isName && (await attempt(async () => this.context.host?.console(`whatis sizeof((${text} *) 0)`))))
        return undefined;
      throw error;
    }
    return form === 'name' || isPython ? `type = ${typeName(type)}` : typeDefinition(type, form === 'offsets');
  }

  /** Whether a name is a variable's, and the text that starts with it is a sound expression. */
  async startsWithVariable(name: string, text: string): Promise<boolean> {
    const { host } = this.context;
    const frame = this.context.focusedFrame();
    const isVariable = frame
      ? frame.scope.lookup(name)?.kind === 'variable' || frame.triton?.variables.some((each) => each.name === name)
      : /a variable|optimized out|static storage/.test(
          (await attempt(async () => host?.console(`info address ${name}`))) ?? '',
        );
    const typeOfText = async (): Promise<string | undefined> => {
      const forHost = await this.forHost(text);
      return forHost === undefined ? this.typeOf(text, 'name') : host?.console(`whatis ${forHost}`);
    };
    return Boolean(isVariable) && (await attempt(typeOfText)) !== undefined;
  }

  /** The lanes of the wave, grouped by their values. With `includesInactive`, a lane is read where it waits. */
  inLanes(expression: string, letter?: FormatLetter, includesInactive = false): Promise<LaneValue[]> {
    return laneValues(this.context, expression, letter, includesInactive);
  }

  async passive(expression: string): Promise<PassiveExpression> {
    const { context, handles } = this;
    const prepared = await preparePassive(context, expression);
    const python =
      prepared.root.kind === 'python' || prepared.root.kind === 'dollar' ? passiveValue(prepared) : undefined;
    if (python?.python) return passivePython(prepared.environment, python, python.python);
    const type = lazy(() => {
      const declared = typeOf(prepared.root, prepared.environment);
      return asReference(declared)?.target ?? declared;
    });
    return {
      isPython: false,
      get type(): string {
        return typeName(type());
      },
      get hasElements(): boolean {
        return Boolean(asPointer(type()) ?? asArray(type()) ?? asMdspan(type())) && !asVector(type());
      },
      text: () => valueText(prepared.environment.store, passiveValue(prepared), context.settings),
      numbers: (field) => numberArrayOf(context, prepared.environment, passiveValue(prepared), field),
      async inLanes(threads): Promise<LaneCell[]> {
        const waves = threads.map((thread) => handles.ownThread(thread)).filter((thread) => thread.kind === 'wave');
        return (await laneTable(context, expression, waves)).map((cell) => ({
          ...cell,
          thread: handles.thread(cell.thread),
        }));
      },
    };
  }

  /** The macro that a name stands for at the wave's line. */
  macro(name: string): Macro | undefined {
    return this.evaluator.environment().scope.macro?.(name);
  }

  /** Undefined if the debug info has no macros there. */
  withMacrosExpanded(text: string): string | undefined {
    const { scope, whyNoLane } = this.evaluator.environment();
    if (whyNoLane) throw whyNoLane;
    return scope.macro && withMacrosExpanded(text, scope.macro);
  }

  /** Each way to finish the expression. On a host thread, gdb's names join the device's. */
  async complete(expression: string): Promise<string[]> {
    const environment = this.evaluator.environment();
    const onHost = (!environment.place && (await this.context.host?.complete(`print ${expression}`))) || [];
    return [
      ...new Set([...completions(expression, environment), ...onHost.map((line) => line.slice('print '.length))]),
    ].sort();
  }

  /** As `complete`, for the condition of a breakpoint at a location. Device code there brings its own names. */
  async completeCondition(expression: string, location: string): Promise<string[]> {
    const { code } = this.context.inferior;
    const spec = await attempt(() => parseLocation(this.context, location));
    const [site] = spec ? [code.loaded, code.held].flatMap((symbols) => sitesOf(symbols, spec)) : [];
    const position = spec && (kernelLineOf(this.context.inferior, spec) ?? site?.position);
    if (position?.file.name.endsWith('.py')) return completionsInSource(expression, position);
    if (!site) return this.complete(expression);
    const scope = scopeAt(programSymbols([site.function.code]), site.address, site.function);
    return completions(expression, { ...this.evaluator.environment(), scope });
  }

  /**
   * The languages that suit the frame in focus. The first is the one that `auto` stands for. Compilers call HIP C++,
   * so both suit it.
   */
  async frameLanguages(): Promise<string[]> {
    const { context } = this;
    const { thread } = context.focus;
    if (thread?.kind !== 'wave') return [(await context.host?.frameLanguage()) ?? 'c++'];
    const frame = thread.state === 'stopped' ? context.focusedFrame() : undefined;
    if (frame?.triton) return ['python', 'hip', 'c++'];
    const die = frame?.function?.die;
    return die && isOpenCl(die) ? ['opencl'] : ['hip', 'c++'];
  }

  /** The convenience variables that gdb does not hold alone, named without the `$`. */
  async convenienceVariables(): Promise<NamedText[]> {
    const { evaluator } = this;
    const environment = evaluator.environment();
    const ours = [...environment.values.variables].filter(([, kept]) => 'contents' in kept).map(([name]) => name);
    await evaluator.takeFromHost(ours.map((name) => `$${name}`).join(','));
    return [...ours, ...BUILT_IN_VARIABLES].map((name) => ({
      name,
      value: evaluator.format(dollarValue(name, environment)),
    }));
  }
}
