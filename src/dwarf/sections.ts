import { cached } from '../common/collections.js';
import { UserError } from '../common/user-error.js';

/** The debug sections of one file. What cannot be read of them counts as absent, so damage costs only what it hit. */
export class Sections {
  private readonly contents = new Map<string, Buffer | undefined>();
  private isDamaged = false;

  /** `onDamage` hears of the first damage that is found. */
  constructor(
    private readonly read: (name: string) => Buffer | undefined,
    private readonly onDamage?: (error: UserError) => void,
    /** When their file was written, in milliseconds since 1970. */
    readonly builtAt?: number,
  ) {}

  /** The bytes of a section such as `.debug_info`. */
  named(name: string): Buffer | undefined {
    return cached(this.contents, name, () => this.salvage(() => this.read(name)));
  }

  salvage<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (!this.isDamaged) this.onDamage?.(error);
      this.isDamaged = true;
      return undefined;
    }
  }
}
