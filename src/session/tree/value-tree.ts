/** The roots of the tree of values: expressions, and what a frame holds. */
import { attempt } from '../../common/user-error.js';
import { globalScope } from '../../source/frames/index.js';
import type { Frame, Location, Variable } from '../../source/frames/model.js';
import type { Value } from '../../source/values/model.js';
import { arrayOf, UNSIGNED } from '../../source/values/types.js';
import { memoryValue } from '../../source/values/value.js';
import { variableValue } from '../expressions/names.js';
import { registersOf, registerValue } from '../expressions/registers.js';
import type { HostSide } from '../host/host-side.js';
import { quote, textOf, tuplesOf } from '../host/mi.js';
import type { Session, Viewpoint } from '../session.js';
import { deviceNode, type NodeContext } from './device-nodes.js';
import { hostNode } from './host-nodes.js';
import type { ValueNode } from './model.js';

/** Whether an expression may hold a call or an assignment. */
export function mayHaveEffect(expression: string): boolean {
  return /\((?<!sizeof\s*\()(?<=[\w>)\]]\s*\()|\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=/.test(expression);
}

const HOST_REGISTERS = /^(r[a-d]x|r[sd]i|r[sbi]p|r\d+|eflags|[xy]mm\d+)$/;

function isShared(location: Location): boolean {
  if (location.kind === 'pieces') return location.pieces.some((piece) => isShared(piece.location));
  return location.kind === 'memory' && location.space === 'local';
}

/** Each method works on the frame in focus, on either side. */
export class ValueTree {
  private objects: { readonly host: HostSide; readonly name: string }[] = [];

  constructor(private readonly session: Session) {}

  async evaluate(expression: string): Promise<ValueNode> {
    const { evaluator } = this.session;
    const forHost = await evaluator.forHost(expression);
    if (forHost === undefined) return this.nodeOf(expression, await evaluator.evaluate(expression));
    const node = await this.onHost(expression, forHost);
    await evaluator.takeFromHost(expression);
    return node;
  }

  nodeOf(name: string, value: Value, expression = name): ValueNode {
    const node = deviceNode(
      this.context(),
      { name, role: 'whole', expression },
      { type: value.type, get: () => value },
    );
    return { ...node, isTemporary: !value.place };
  }

  async parameters(): Promise<ValueNode[]> {
    const frame = this.session.focusedFrame();
    return frame ? frame.scope.parameters().map((each) => this.variableNode(each, frame)) : this.hostVariables(false);
  }

  /** The arguments, then the locals that are not in shared memory. */
  async locals(): Promise<ValueNode[]> {
    const frame = this.session.focusedFrame();
    if (!frame) return this.hostVariables(true);
    const variables = [...frame.scope.parameters(), ...frame.scope.locals()];
    const shared = await this.sharedAmong(variables, frame);
    return variables.filter((each) => !shared.includes(each)).map((each) => this.variableNode(each, frame));
  }

  /** The work-group's variables that this frame or its callers know, and last all of its shared memory as words. */
  async sharedMemory(): Promise<ValueNode[]> {
    const { session } = this;
    const thread = session.focusedWave();
    if (!thread) return [];
    const frames = session.framesOf(thread).slice(session.focus?.frameLevel);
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
    const { session } = this;
    const frame = session.focusedFrame();
    if (!frame) return this.hostRegisters();
    return [...registersOf(frame.wave, session.device?.target).values()]
      .filter(({ groups }) => groups)
      .map((register) =>
        deviceNode(
          this.context(),
          { name: register.name, role: 'whole', expression: `$${register.name}` },
          {
            type: register.type,
            get: () => registerValue(register, frame, () => session.noteChange(), this.context().store),
          },
        ),
      );
  }

  /** Frees what gdb holds for the nodes that were made so far. */
  release(): void {
    for (const { host, name } of this.objects.splice(0)) void host.gdb.ask(`-var-delete ${name}`);
  }

  private get viewpoint(): Viewpoint {
    const { thread, frameLevel } = this.session.focus ?? {};
    return { thread, frameLevel };
  }

  private context(frame?: Frame): NodeContext {
    return { session: this.session, viewpoint: this.viewpoint, store: this.session.evaluator.environment(frame).store };
  }

  private variableNode(variable: Variable, frame: Frame): ValueNode {
    const { session } = this;
    const { name, type } = variable;
    const seen = session.focusedFrame()?.scope.lookup(name);
    const isOuter = frame.level !== session.focus?.frameLevel && frame.scope.locals().includes(variable);
    const isHidden =
      seen?.kind === 'variable' && seen.variable !== variable && frame.scope.locals().includes(seen.variable);
    const expression = isOuter ? `${frame.function?.name}::${name}` : isHidden ? undefined : name;
    const environment = session.evaluator.environment(frame);
    const get = (): Value => variableValue(variable, frame, environment);
    return deviceNode(this.context(frame), { name, role: 'whole', expression }, { type, get });
  }

  private async sharedAmong(variables: readonly Variable[], frame: Frame): Promise<Variable[]> {
    const shared: Variable[] = [];
    for (const variable of variables.filter(({ livesInFrame }) => !livesInFrame)) {
      if (await attempt(async () => isShared(variable.locate(frame)))) shared.push(variable);
    }
    return shared;
  }

  private globals(): Variable[] {
    const { symbols } = this.session;
    const scope = globalScope(symbols);
    return symbols.complete('', 'variable').flatMap((name) => {
      const binding = scope.lookup(name);
      return binding?.kind === 'variable' ? [binding.variable] : [];
    });
  }

  private async onHost(name: string, expression: string): Promise<ValueNode> {
    const host = this.session.requireHost();
    await host.mi('-enable-pretty-printing');
    const object = await host.mi('-var-create', '-', '*', quote(expression));
    this.objects.push({ host, name: String(object.name) });
    const context = { session: this.session, viewpoint: this.viewpoint, isPure: !mayHaveEffect(expression) };
    return hostNode(context, { name, role: 'whole', expression }, object);
  }

  /** A variable object can be made only by name, so a variable that another hides is left out. */
  private async hostVariables(withLocals: boolean): Promise<ValueNode[]> {
    const variables = tuplesOf((await this.session.requireHost().mi('-stack-list-variables', '0')).variables);
    const wanted = [...variables.filter(({ arg }) => arg), ...(withLocals ? variables : [])];
    const names = wanted.map(({ name }) => textOf(name) ?? '');
    return this.allOnHost([...new Set(names)], '');
  }

  private async hostRegisters(): Promise<ValueNode[]> {
    const names = (await this.session.requireHost().mi('-data-list-register-names'))['register-names'] as string[];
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
