// VS Code's own test client, with short words for what an editor does at each stop.
import assert from 'node:assert/strict';
import { on, once } from 'node:events';
import { DebugClient } from '@vscode/debugadapter-testsupport';
import { startWavebreak } from '../support/cli.ts';

export class Editor extends DebugClient {
  /** Every event so far. */
  events = [];
  /** The body of the last stop, with the `frames` of its thread. */
  stop;

  constructor(child) {
    super(process.execPath, '', 'wavebreak');
    this.child = child;
    this.closed = once(child, 'close');
    this.lost = this.closed.then(() => assert.fail('The adapter has ended.'));
    this.lost.catch(() => {});
    this.halts = on(this, 'halt');
    child.stdin.on('error', () => {});
    child.stderr.pipe(process.stderr);
    this.connect(child.stdout, child.stdin);
  }

  emit(name, event) {
    if (event?.type === 'event') this.events.push(event);
    if (name === 'stopped' || name === 'terminated') super.emit('halt', event);
    return super.emit(name, event);
  }

  /** Returns the body of the response. */
  async ask(command, args) {
    return (await Promise.race([this.send(command, args), this.lost])).body;
  }

  /** Starts a session as an editor does. `configure` sets the breakpoints. */
  async begin(settings, configure = () => {}, request = 'launch') {
    const initialized = once(this, 'initialized');
    const features = {
      adapterID: 'wavebreak',
      pathFormat: 'path',
      supportsInvalidatedEvent: true,
      supportsVariableType: true,
    };
    this.capabilities = await this.ask('initialize', features);
    await Promise.all([this.ask(request, settings), initialized.then(() => configure())]);
    await this.ask('configurationDone');
    return this.halt();
  }

  /** Waits for a stop, or for the end. */
  async halt() {
    const [{ event, body }] = (await Promise.race([this.halts.next(), this.lost])).value;
    if (event === 'terminated') return { reason: 'terminated' };
    const frames = body.threadId && (await this.ask('stackTrace', { threadId: body.threadId })).stackFrames;
    this.stop = { ...body, frames, line: frames?.[0].line };
    return this.stop;
  }

  async move(command, args = {}) {
    await this.ask(command, { threadId: this.stop.threadId, ...args });
    return this.halt();
  }

  async breakAt(path, ...breakpoints) {
    return (await this.ask('setBreakpoints', { source: { path }, breakpoints })).breakpoints;
  }

  evaluate(expression, context = 'watch', level = 0) {
    return this.ask('evaluate', { expression, context, frameId: this.stop.frames[level].id });
  }

  async valueOf(expression, context) {
    return (await this.evaluate(expression, context)).result;
  }

  async scope(name, level = 0) {
    const { scopes } = await this.ask('scopes', { frameId: this.stop.frames[level].id });
    return scopes.find((scope) => scope.name === name);
  }

  /** The children of a scope or a variable, by name. */
  async open({ variablesReference }, range = {}) {
    const { variables } = await this.ask('variables', { variablesReference, ...range });
    return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
  }

  bodiesOf(name) {
    return this.events.filter(({ event }) => event === name).map(({ body }) => body);
  }

  printed(category) {
    return this.bodiesOf('output')
      .flatMap((body) => (body.category === category ? body.output : []))
      .join('');
  }
}

export function valuesOf(variables) {
  return Object.fromEntries(Object.entries(variables).map(([name, { value }]) => [name, value]));
}

export async function withEditor(body, child = startWavebreak(['dap'])) {
  const editor = new Editor(child);
  try {
    await body(editor);
    assert.doesNotMatch(JSON.stringify(editor.events), /Internal error/);
  } finally {
    await editor.ask('disconnect', {}).catch(() => {});
    child.stdin.end();
    await editor.closed;
  }
}
