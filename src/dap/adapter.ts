/** The Debug Adapter Protocol: takes each request to its handler, from `initialize` to `disconnect`. */

import type { Readable } from 'node:stream';
import { DebugSession, Event, Response } from '@vscode/debugadapter';
import type { DebugProtocol } from '@vscode/debugprotocol';
import pLimit from 'p-limit';
import type { Setup } from '../commands/setup.js';
import { messageOf } from '../common/user-error.js';
import { StillRunning } from '../service/index.js';
import { checkedArguments } from './arguments.js';
import { BreakpointSets } from './breakpoint-sets.js';
import { CAPABILITIES } from './capabilities.js';
import { Client } from './client.js';
import { type Attributes, enterSurroundings, readConfiguration } from './configuration.js';
import { Debuggee } from './debuggee.js';
import { errors } from './errors.js';
import { BREAKPOINT_REQUESTS } from './requests/breakpoints.js';
import { REQUESTS } from './requests/index.js';

/** Makes a session for the options of `wavebreak debug` that are among the attributes. */
export type Launcher = (attributes: Attributes, program?: string) => Setup;

const MAX_MESSAGE_BYTES = 1 << 23;

export class Adapter extends DebugSession {
  private readonly client = new Client((event, body) => this.sendEvent(new Event(event, body)));
  private readonly breakpoints = new BreakpointSets(this.client);
  private debuggee?: Debuggee;
  private isConfigured = false;
  private unparsedBytes = 0;
  /** Requests are served in the order that they came. */
  private readonly queue = pLimit(1);

  constructor(
    private readonly launcher: Launcher,
    private readonly leave: () => void,
  ) {
    super();
    // The library would leave for a message that is no JSON. Those that follow it can still be read.
    this.removeAllListeners('error').on('error', ({ body }: Event & { body: string }) => {
      if (body.startsWith('Error handling data')) this.client.print(`${body}\n`, 'important');
      else this.shutdown();
    });
  }

  /** The library would collect a message of any length. The error ends wavebreak. */
  override start(input: Readable, output: NodeJS.WritableStream): void {
    input.on('data', ({ length }: Buffer) => {
      this.unparsedBytes += length;
      if (this.unparsedBytes <= MAX_MESSAGE_BYTES) return;
      input.destroy();
      throw errors.endlessMessage(MAX_MESSAGE_BYTES);
    });
    super.start(input, output);
  }

  override shutdown(): void {
    void this.close().finally(this.leave);
  }

  protected override dispatchRequest(request: DebugProtocol.Request): void {
    const { command } = request;
    this.unparsedBytes = 0;
    // An earlier request may be stuck, as on a call that does not return.
    if (command === 'disconnect') {
      void this.answer(request, () => this.close(request.arguments?.terminateDebuggee === true)).then(this.leave);
    } else {
      if (command === 'pause' || command === 'terminate') this.debuggee?.console.abortCommand();
      void this.queue(() => this.serve(request));
    }
  }

  private async serve(request: DebugProtocol.Request): Promise<void> {
    const { command } = request;
    const args = request.arguments ?? {};
    const { debuggee } = this;
    if (command === 'initialize') {
      this.client.features = args;
      await this.answer(request, () => CAPABILITIES);
      this.client.send('initialized');
    } else if (command === 'launch' || command === 'attach') {
      await this.answer(request, () => this.launch(args, command === 'attach'));
      if (!debuggee) await this.startWhenReady();
    } else if (command === 'configurationDone') {
      const wasConfigured = this.isConfigured;
      this.isConfigured = true;
      await this.answer(request, () => {});
      if (!wasConfigured) await this.startWhenReady();
    } else if (debuggee) {
      await debuggee.console.inTurn(() => this.answer(request, () => this.handle(command, args)));
    } else {
      await this.answer(request, () => this.handle(command, args));
    }
  }

  private handle(command: string, sent: unknown): unknown {
    const args = checkedArguments(command, sent);
    if (Object.hasOwn(BREAKPOINT_REQUESTS, command))
      return BREAKPOINT_REQUESTS[command](this.breakpoints, args as never);
    if (!Object.hasOwn(REQUESTS, command)) throw errors.unknownRequest(command);
    if (this.debuggee) return REQUESTS[command](this.debuggee, args as never);
    if (command === 'threads') return { threads: [] };
    throw errors.notLaunched();
  }

  private async answer(request: DebugProtocol.Request, handle: () => unknown): Promise<void> {
    const response: DebugProtocol.Response = new Response(request);
    try {
      response.body = await handle();
    } catch (error) {
      const message = messageOf(error);
      const showUser = request.command === 'launch' || request.command === 'attach';
      // `format` is a template, so the message goes into it as a variable.
      response.body = { error: { id: 1, format: '{message}', variables: { message }, showUser } };
      response.message = error instanceof StillRunning ? 'notStopped' : message;
      response.success = false;
    }
    this.sendResponse(response);
  }

  private async launch(attributes: Attributes, attaches: boolean): Promise<void> {
    if (this.debuggee) throw errors.launchedTwice();
    const configuration = readConfiguration(attributes);
    if (attaches && !attributes.pid) throw errors.noPid();
    if (!configuration.program && !attributes.pid && !attributes.core) throw errors.noProgram();
    enterSurroundings(attributes);
    const setup = this.launcher(attributes, configuration.program);
    const debuggee = new Debuggee(this.client, this.breakpoints, configuration, setup);
    try {
      await debuggee.prepare();
    } catch (error) {
      await setup.service.close();
      throw error;
    }
    this.debuggee = debuggee;
  }

  private async startWhenReady(): Promise<void> {
    if (this.isConfigured) await this.debuggee?.start();
  }

  private async close(terminates = false): Promise<void> {
    await this.debuggee?.close(terminates);
  }
}
