import { Inferior } from './inferior.js';

export class InferiorList {
  selected = new Inferior(1);
  all = [this.selected];
  highestNumber = 1;

  get live(): Inferior[] {
    return this.all.filter((inferior) => inferior.live);
  }

  /** Whether any inferior has been resumed. */
  get running(): boolean {
    return this.all.some((inferior) => inferior.isRunning);
  }

  /** Whether ids have to name their inferior. */
  get areSeveral(): boolean {
    return this.all.length > 1 || this.all[0].number !== 1;
  }

  get nextAgentId(): number {
    return Math.max(1, ...this.all.map(({ client }) => (client ? client.device.firstAgentId + client.device.gpus : 1)));
  }

  select(inferior: Inferior): void {
    if (this.all.includes(inferior)) this.selected = inferior;
  }

  /** Runs `action` with every device paused. */
  whilePaused<T>(action: () => T, [first, ...rest] = this.all): T {
    return first ? first.whilePaused(() => this.whilePaused(action, rest)) : action();
  }

  find(number: number): Inferior | undefined {
    return this.all.find((inferior) => inferior.number === number);
  }

  /** Adds the inferior if it is new, as it is when gdb has followed a fork. */
  numbered(number: number): Inferior {
    const inferior = this.find(number) ?? new Inferior(number);
    if (!this.all.includes(inferior)) this.all = [...this.all, inferior];
    this.highestNumber = Math.max(this.highestNumber, number);
    return inferior;
  }

  /** Returns whether it was removed. The last one always stays. */
  remove(inferior: Inferior): boolean {
    if (this.all.length === 1 || !this.all.includes(inferior)) return false;
    this.all = this.all.filter((each) => each !== inferior);
    if (this.selected === inferior) this.selected = this.live[0] ?? this.all[0];
    return true;
  }

  /** A new gdb knows only inferior 1. */
  startOver(): void {
    this.all = [this.selected];
    this.selected.number = 1;
  }

  /** The inferior, and the guests that always run with it. */
  familyOf(inferior: Inferior): Inferior[] {
    const { launch } = inferior;
    const isFamily = (each: Inferior): boolean => each.launch === launch && (each.isGuest || each === launch?.first);
    return isFamily(inferior) ? this.live.filter(isFamily) : [inferior];
  }
}
