/** What the flags of each subcommand come to. */
import type { SharedOptions } from './options.js';

export interface RunOptions extends SharedOptions {
  readonly jobs?: number;
  readonly timeout?: number;
  readonly stats?: boolean;
}

export interface PlainRunOptions extends RunOptions {
  readonly core?: string;
  readonly explore?: number;
}

export interface CheckOptions extends RunOptions {
  readonly format: 'text' | 'json' | 'sarif';
  readonly output?: string;
  readonly kinds?: string;
  readonly suppress?: readonly string[];
  readonly suppressions?: readonly string[];
}

export interface ProfileOptions extends RunOptions {
  readonly format: 'text' | 'json' | 'lcov';
  readonly output?: string;
}

export interface Step {
  readonly kind: 'command' | 'file';
  readonly text: string;
}

export interface DebugOptions extends RunOptions {
  readonly batch?: boolean;
  readonly finding?: string;
  readonly exactCode?: boolean;
  readonly kinds?: string;
  readonly quiet?: boolean;
  readonly args?: boolean;
  readonly core?: string;
  readonly interpreter?: string;
  readonly web?: boolean;
  readonly webPort?: number;
  readonly pid?: number;
  readonly cd?: string;
  readonly tty?: string;
  readonly version?: boolean;
  readonly configuration?: boolean;
  readonly batchSilent?: boolean;
  readonly escapeArgs?: boolean;
  readonly exec?: string;
  readonly directory?: readonly string[];
  readonly nx?: boolean;
  readonly nh?: boolean;
  readonly fullname?: boolean;
  readonly annotate?: string;
  /** It was started as `wavebreak-gdb`. */
  readonly asGdb?: boolean;
}

export interface DebugRequest {
  readonly program?: string;
  readonly args: readonly string[];
  /** What to run before the user's start-up file, before the program is loaded, and after. */
  readonly firstSteps: readonly Step[];
  readonly earlySteps: readonly Step[];
  readonly steps: readonly Step[];
  readonly options: DebugOptions;
}

export const MI_VERSIONS: Readonly<Record<string, number | undefined>> = { mi: 4, mi2: 2, mi3: 3, mi4: 4 };
