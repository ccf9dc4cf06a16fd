/** The inferiors of a session, and which of them is the current one. */
import { AsyncLocalStorage } from 'node:async_hooks';
import type { DeviceStatistics } from '../gpu/contract.js';
import type { Client, DeviceSettings } from '../runtime/contract.js';
import { programIfValid } from '../runtime/program.js';
import { errors } from './errors.js';
import { Inferior } from './inferior.js';
import type { Launch } from './launch.js';
import type { Session } from './session.js';

export class InferiorList {
  all: Inferior[];
  /** The one that commands apply to. */
  selected: Inferior;
  /** Those that have not closed yet. */
  readonly launches = new Set<Launch>();
  /** Of each device that has closed. */
  readonly statistics: DeviceStatistics[] = [];
  /** Events come from any inferior at any time, and are handled while commands run. */
  private readonly handled = new AsyncLocalStorage<Inferior | undefined>();
  private highestNumber = 1;

  constructor(
    private readonly session: Session,
    readonly deviceSettings: DeviceSettings,
  ) {
    this.selected = new Inferior(session, 1);
    this.all = [this.selected];
  }

  /** The one whose event is being handled, or else the selected one. */
  get current(): Inferior {
    return this.handled.getStore() ?? this.selected;
  }

  get live(): Inferior[] {
    return this.all.filter((inferior) => inferior.live);
  }

  /** Whether ids have to name their inferior. */
  get areSeveral(): boolean {
    return this.all.length > 1 || this.all[0].number !== 1;
  }

  get nextAgentId(): number {
    return Math.max(1, ...this.all.map(({ client }) => (client ? client.device.firstAgentId + client.device.gpus : 1)));
  }

  /** Following promises slows all of them, so a session with one inferior never begins to. */
  within<T>(inferior: Inferior, action: () => T): T {
    return this.highestNumber === 1 ? action() : this.handled.run(inferior, action);
  }

  /** Runs `action` as a command would run, whichever inferior's event has led to it. */
  asCommand<T>(action: () => T): T {
    return this.handled.getStore() ? this.handled.run(undefined, action) : action();
  }

  /** While an event is handled, the user's choice stays. */
  select(inferior: Inferior): void {
    if (!this.handled.getStore() && this.all.includes(inferior)) this.selected = inferior;
  }

  /** With every device paused. */
  whilePaused<T>(action: () => T, [first, ...rest] = this.all): T {
    if (!first) return action();
    const device = first.within(() => this.session.device);
    return device ? device.whilePaused(() => this.whilePaused(action, rest)) : this.whilePaused(action, rest);
  }

  find(number: number): Inferior | undefined {
    return this.all.find((inferior) => inferior.number === number);
  }

  get(number: number): Inferior {
    const inferior = this.find(number);
    if (!inferior) throw errors.unknownInferior(number);
    return inferior;
  }

  /** A new one, with no program. */
  async add(): Promise<Inferior> {
    const { host } = this.session;
    return this.numbered(host ? await host.processes.add() : this.highestNumber + 1);
  }

  /** Adds it if it is new, as it is when gdb has followed a fork. */
  numbered(number: number): Inferior {
    const inferior = this.find(number) ?? new Inferior(this.session, number);
    if (!this.all.includes(inferior)) this.all = [...this.all, inferior];
    this.highestNumber = Math.max(this.highestNumber, number);
    return inferior;
  }

  async addGuest(launch: Launch, client: Client): Promise<void> {
    const guest = await this.add();
    if (client.closed) return this.remove(guest);
    guest.setProgram(programIfValid(`/proc/${client.pid}/exe`, client.device.target));
    guest.join(launch, client.pid);
    guest.isGuest = true;
    this.session.control.runsWith(guest, launch.first);
    guest.connect(client);
    const text = `[New inferior ${guest.number} (process ${client.pid})]\n`;
    this.session.emit({ kind: 'output', text, stream: 'stdout' });
  }

  /** Takes one that is not live. */
  async remove(inferior: Inferior): Promise<void> {
    this.forget(inferior);
    await this.session.host?.processes.remove(inferior);
  }

  forget(inferior: Inferior): void {
    if (this.all.length === 1 || !this.all.includes(inferior)) return;
    this.all = this.all.filter((each) => each !== inferior);
    if (this.selected === inferior) this.selected = this.live[0] ?? this.all[0];
    this.session.breakpoints.resolveOnDevice();
  }

  /** A new gdb knows only inferior 1. */
  startOver(): void {
    this.all = [this.selected];
    this.selected.number = 1;
  }

  /** Those that run when this one is resumed in all-stop mode, itself included. */
  resumedWith(inferior: Inferior): Inferior[] {
    if (this.session.settings.scheduleMultiple) return this.live;
    const { launch } = inferior;
    const isFamily = (each: Inferior): boolean => each.launch === launch && (each.isGuest || each === launch?.first);
    return isFamily(inferior) ? this.live.filter(isFamily) : [inferior];
  }
}
