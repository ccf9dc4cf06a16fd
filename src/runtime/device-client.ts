import type { CodeObject } from '../binary/code-object.js';
import type { Device, Fault } from '../gpu/contract.js';
import type { Client, ClientObserver, LoadedCode } from './contract.js';
import { loadCode, type Resolver, unloadCode } from './loader.js';
import { Queues } from './queues.js';

/** What a process and a lone kernel have in common: a device, its queues, its code, and who watches them. */
export abstract class DeviceClient implements Client {
  readonly loadedCode: LoadedCode[] = [];
  readonly queues: Queues;
  private readonly observers: ClientObserver[] = [];
  private closing?: Promise<void>;

  constructor(readonly device: Device) {
    this.queues = new Queues(device);
  }

  abstract deliverFault(queueId: number, fault: Fault | 'queue_error'): void;
  abstract terminate(): void;

  get closed(): boolean {
    return this.closing !== undefined;
  }

  observe(observer: ClientObserver): void {
    this.observers.push(observer);
  }

  async notify(tell: (observer: ClientObserver) => void | Promise<void>): Promise<void> {
    for (const observer of this.observers) if (!this.closed) await tell(observer);
  }

  async load(codeObject: CodeObject, uri: string, resolve: Resolver = () => undefined): Promise<LoadedCode> {
    const code = loadCode(this.device, codeObject, uri, resolve);
    this.loadedCode.push(code);
    await this.notify((observer) => observer.codeLoaded?.(code));
    return code;
  }

  async unload(code: LoadedCode): Promise<void> {
    this.loadedCode.splice(this.loadedCode.indexOf(code), 1);
    await this.notify((observer) => observer.codeUnloaded?.(code));
    if (!this.closed) unloadCode(this.device, code);
  }

  close(): Promise<void> {
    if (!this.closing) {
      // Set first, since an observer may ask to close again.
      this.closing = Promise.resolve().then(() => this.device.close());
      for (const observer of this.observers) observer.gone?.();
    }
    return this.closing;
  }
}
