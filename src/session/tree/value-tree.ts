/** The roots of the tree of values: expressions, and what a frame holds. */

import { attempt } from '../../common/user-error.js';
import { globalScope } from '../../source/frames/index.js';
import type { Frame, Location, Variable } from '../../source/frames/model.js';
import type { TritonVariable } from '../../source/triton/values.js';
import type { Value } from '../../source/values/model.js';
import { arrayOf, UNSIGNED } from '../../source/values/types.js';
import { memoryValue } from '../../source/values/value.js';
import type { Context } from '../context.js';
import { variableValue } from '../expressions/names.js';
import { tritonVariables, tritonVariableValue } from '../expressions/python/variables.js';
import { registersOf, registerValue } from '../expressions/registers.js';
import { createHostNode } from '../host/value-nodes.js';
import { deviceNode, type NodeContext } from './device-nodes.js';
import type { ValueNode } from './model.js';
import { pythonNode } from './python-nodes.js';

/** Whether an expression may hold a call or an assignment. */
export function mayHaveEffect(expression: string): boolean {
  return /\((?<!sizeof\s*\()(?<=[\w>)\]]\s*\()|\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=/.test(expression);
}

const HOST_REGISTERS = /^(r[a-d]x|r[sd]i|r[sbi]p|r\d+|eflags|[xy]mm\d+)$/;

function isShared(location: Location): boolean {
  if (location.kind === 'pieces') return location.pieces.some((piece) => isShared(piece.location));
  return location.kind === 'memory' && location.space === 'local';
}

/** The values of one frame, on either side. */
export class ValueTree {
  /** `keep` is given what frees each of gdb's objects, for when its nodes are no longer wanted. */
  constructor(
    private readonly context: Context,
    private readonly keep: (release: () => void) => void,
  ) {}

  async evaluate(expression: string): Promise<ValueNode> {
    const { evaluator } = this.context;
    const forHost = await evaluator.forHost(expression);
    if (forHost === undefined) return this.nodeOf(expression, await evaluator.evaluate(expression));
    const node = await this.onHost(expression, forHost);
    await evaluator.takeFromHost(expression);
    return node;
  }

  nodeOf(name: string, value: Value, expression = name): ValueNode {
    if (value.python) return pythonNode(this.nodeContext(), { name, role: 'whole', expression }, value.python);
    const node = deviceNode(
      this.nodeContext(),
      { name, role: 'whole', expression },
      { type: value.type, get: () => value },
    );
    return { ...node, isTemporary: !value.place };
  }

  async parameters(): Promise<ValueNode[]> {
    const frame = this.context.focusedFrame();
    if (frame?.triton) return this.tritonNodes(tritonVariables(frame, true));
    return frame ? frame.scope.parameters().map((each) => this.variableNode(each, frame)) : this.hostVariables(false);
  }

  /** The arguments, a lambda's captures, then the locals that are not in shared memory. */
  async locals(): Promise<ValueNode[]> {
    const frame = this.context.focusedFrame();
    if (!frame) return this.hostVariables(true);
    if (frame.triton) return this.tritonNodes(frame.triton.variables);
    const variables = [...frame.scope.parameters(), ...(frame.scope.captures?.() ?? []), ...frame.scope.locals()];
    const shared = await this.sharedAmong(variables, frame);
    return variables.filter((each) => !shared.includes(each)).map((each) => this.variableNode(each, frame));
  }

  /** The constants that a Triton function sees in its module. */
  async moduleConstants(): Promise<ValueNode[]> {
    return this.tritonNodes(this.context.focusedFrame()?.triton?.globals ?? []);
  }

  /** The work-group's variables that this frame or its callers know, and last all of its shared memory as words. */
  async sharedMemory(): Promise<ValueNode[]> {
    const { context } = this;
    const thread = context.focusedWave();
    if (!thread) return [];
    const frames = thread.frames(context.focus.lane).slice(context.focus.frame);
    const nodes: ValueNode[] = [];
    for (const frame of frames) {
      const variables = [...frame.scope.locals(), ...(frame === frames.at(-1) ? this.globals() : [])];
      for (const variable of await this.sharedAmong(variables, frame)) nodes.push(this.variableNode(variable, frame));
    }
    const words = Math.floor(thread.wave.dispatch.localBytes / 4);
    const all = memoryValue(arrayOf(UNSIGNED, words), { space: 'local', offset: 0n });
    const named = nodes.filter((node, index) => nodes.findIndex(({ name }) => name === node.name) === index);
    return words > 0 ? [...named, this.nodeOf('local#0', all, `{unsigned int[${words}]} local#0`)] : named;
  }

  async registers(): Promise<ValueNode[]> {
    const { context } = this;
    const frame = context.focusedFrame();
    if (!frame) return this.hostRegisters();
    return [...registersOf(frame.wave, context.device?.target).values()]
      .filter(({ groups }) => groups)
      .map((register) =>
        deviceNode(
          this.nodeContext(),
          { name: register.name, role: 'whole', expression: `$${register.name}` },
          {
            type: register.type,
            get: () => registerValue(register, frame, () => context.noteChange(), this.nodeContext().store),
          },
        ),
      );
  }

  private nodeContext(frame?: Frame): NodeContext {
    const { evaluator, settings } = this.context;
    return { evaluator, settings, store: evaluator.environment(frame).store };
  }

  private tritonNodes(variables: readonly TritonVariable[]): ValueNode[] {
    const environment = this.context.evaluator.environment();
    return variables.map((variable) => this.nodeOf(variable.name, tritonVariableValue(variable, environment)));
  }

  private variableNode(variable: Variable, frame: Frame): ValueNode {
    const { context } = this;
    const { name, type } = variable;
    const seen = context.focusedFrame()?.scope.lookup(name);
    const isOuter = frame.level !== context.focus.frame && frame.scope.locals().includes(variable);
    const isHidden =
      seen?.kind === 'variable' && seen.variable !== variable && frame.scope.locals().includes(seen.variable);
    const expression = isOuter ? `${frame.function?.name}::${name}` : isHidden ? undefined : name;
    const environment = context.evaluator.environment(frame);
    const get = (): Value => variableValue(variable, frame, environment);
    return deviceNode(this.nodeContext(frame), { name, role: 'whole', expression }, { type, get });
  }

  private async sharedAmong(variables: readonly Variable[], frame: Frame): Promise<Variable[]> {
    const shared: Variable[] = [];
    for (const variable of variables.filter(({ livesInFrame }) => !livesInFrame)) {
      if (await attempt(async () => isShared(variable.locate(frame)))) shared.push(variable);
    }
    return shared;
  }

  private globals(): Variable[] {
    const { symbols } = this.context;
    const scope = globalScope(symbols);
    return symbols.complete('', 'variable').flatMap((name) => {
      const binding = scope.lookup(name);
      return binding?.kind === 'variable' ? [binding.variable] : [];
    });
  }

  private async onHost(name: string, expression: string): Promise<ValueNode> {
    const host = this.context.requireHost();
    const owner = { host, noteChange: () => this.context.noteChange(), isPure: !mayHaveEffect(expression) };
    const { node, release } = await createHostNode(owner, name, expression);
    this.keep(release);
    return node;
  }

  /** A variable object can be made only by name, so a variable that another hides is left out. */
  private async hostVariables(withLocals: boolean): Promise<ValueNode[]> {
    const variables = await this.context.requireHost().variables(false);
    const wanted = [...variables.filter(({ isArgument }) => isArgument), ...(withLocals ? variables : [])];
    const names = wanted.map(({ name }) => name);
    return this.allOnHost([...new Set(names)], '');
  }

  private async hostRegisters(): Promise<ValueNode[]> {
    const names = await this.context.requireHost().registerNames();
    return this.allOnHost(
      names.filter((name) => HOST_REGISTERS.test(name)),
      '$',
    );
  }

  private async allOnHost(names: readonly string[], prefix: string): Promise<ValueNode[]> {
    const nodes: (ValueNode | undefined)[] = [];
    for (const name of names) nodes.push(await attempt(() => this.onHost(name, prefix + name)));
    return nodes.filter((node) => node !== undefined);
  }
}
