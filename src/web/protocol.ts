/** What the page and the server say to each other, as JSON. Types only, since both sides import it. */

export type Triple = readonly [number, number, number];

/** JSON has no NaN and no infinities. */
export type Numeric = number | 'NaN' | 'Infinity' | '-Infinity';

export type Activity = 'active' | 'waiting' | 'barrier' | 'faulted' | 'ready' | 'running';

export interface SourceLine {
  readonly path: string;
  readonly line: number;
}

export interface SourceFile {
  readonly path: string;
  readonly name: string;
}

export interface LaneGroup {
  readonly activity: Activity;
  /** A mask, in hex. */
  readonly lanes: string;
  /** An index into the state's `places`. */
  readonly place?: number;
}

export interface Wave {
  /** The id is as `thread` takes it. */
  readonly thread: string;
  readonly dispatch: number;
  readonly block: Triple;
  readonly index: number;
  readonly size: number;
  readonly groups: readonly LaneGroup[];
}

export interface Dispatch {
  readonly id: number;
  readonly queue: number;
  readonly kernel: string;
  /** The grid counts work-items. */
  readonly grid: Triple;
  readonly block: Triple;
  /** These count the starts and ends of all dispatches, and so tell their order. */
  readonly began: number;
  readonly ended?: number;
  /** Whether it is under way at the moment that is shown, which may be past. */
  readonly isOpen: boolean;
  /** Work-groups start in order, so those below this that have no wave have ended. A core or the past does not tell. */
  readonly blocksStarted?: number;
  /** How many instructions the device ran meanwhile. */
  readonly instructions?: number;
}

export interface Frame {
  readonly function: string;
  readonly place?: SourceLine;
}

export interface Variable {
  readonly name: string;
  readonly value: string;
}

export interface Focus {
  readonly thread: string;
  /** Undefined for a host thread. */
  readonly lane?: number;
  /** Set in a Triton kernel, where the whole program instance has the focus. */
  readonly program?: Triple;
  readonly level: number;
  readonly frames: readonly Frame[];
  readonly variables: readonly Variable[];
}

export interface Breakpoint extends SourceLine {
  readonly number: number;
  readonly enabled: boolean;
  readonly condition?: string;
}

export interface Finding {
  readonly severity: 'error' | 'warning';
  /** One of the checks' kinds, `fault` or `warning`. */
  readonly kind: string;
  /** The id is as `set check-from` takes it. */
  readonly moment?: string;
  readonly title: string;
  /** The whole report. */
  readonly text: string;
  readonly places: readonly SourceLine[];
}

export interface Status {
  /** `busy` is a command that takes long. */
  readonly kind: 'unstarted' | 'running' | 'busy' | 'stopped' | 'faulted' | 'exited';
  readonly text: string;
}

export interface History {
  readonly isRecording: boolean;
  /** Why nothing can be recorded. */
  readonly obstacle?: string;
  /** There is a recording, which may have outlasted the program. */
  readonly canGoBack: boolean;
  readonly isInPast: boolean;
}

export interface State {
  readonly program: string;
  /** It cannot move. */
  readonly isCore: boolean;
  readonly target?: string;
  readonly status: Status;
  readonly files: readonly SourceFile[];
  /** What to show while no thread has the focus. */
  readonly home?: SourceLine;
  readonly breakpoints: readonly Breakpoint[];
  readonly dispatches: readonly Dispatch[];
  /** The first of `findingCount`. */
  readonly findings: readonly Finding[];
  readonly findingCount: number;
  readonly checks: 'off' | 'next run' | 'on';
  readonly history: History;
  readonly hostThread?: string;
  /** The command lines that wait for the program to stop. */
  readonly waiting: readonly string[];
  /** These three are empty while the program runs. */
  readonly focus?: Focus;
  readonly waves: readonly Wave[];
  readonly places: readonly SourceLine[];
}

export interface Source {
  /** Undefined if the file cannot be read. */
  readonly lines?: readonly string[];
  /** Set if the file has changed since the build. `kept` means that the lines are still the built ones. */
  readonly edit?: 'kept' | 'lost';
  /** The file as a location names it. Undefined if none can. */
  readonly location?: string;
}

export interface Cell {
  readonly text: string;
  readonly number?: Numeric;
}

export interface LaneCell extends Cell {
  readonly thread: string;
  readonly lane: number;
  readonly item: Triple;
  readonly hasValue: boolean;
  /** Set if the lane is not where the one in focus is: `line 12`. */
  readonly elsewhere?: string;
}

export interface LaneValues {
  readonly kind: 'lanes';
  readonly type: string;
  readonly isArray: boolean;
  readonly cells: readonly LaneCell[];
  /** Set if the elements were asked for, and there are none to show. */
  readonly whyNoElements?: string;
}

export interface ArrayValues {
  readonly kind: 'array';
  readonly type: string;
  readonly address?: string;
  readonly shape: readonly number[];
  /** Set for an mdspan. */
  readonly rank?: number;
  /** Set for a tensor of a Triton kernel. If `plane` has indices, the rest is of the matrix that they choose. */
  readonly tensor?: { readonly shape: readonly number[]; readonly plane: readonly number[] };
  readonly length: number;
  readonly reachesEndOf?: string;
  readonly fields: readonly string[];
  readonly field: string;
  readonly columns: number;
  readonly smallest?: Cell;
  readonly largest?: Cell;
  readonly nans: number;
  readonly infinities: number;
  readonly tiles: {
    readonly width: number;
    readonly height: number;
    readonly across: number;
    readonly values: readonly Numeric[];
    /** Which element each value is. -1 for a tile past the end. */
    readonly indices: readonly number[];
  };
}

export interface SingleValue {
  readonly kind: 'single';
  readonly type: string;
  readonly text: string;
  readonly whyNoElements?: string;
}

export type Outlier = 'nan' | 'infinity';

/** What a control of the page asks for. Only what a person types into the console is sent as text. */
export type Action =
  /** With no step, the program continues. */
  | {
      readonly kind: 'resume';
      readonly step?: 'line' | 'instruction' | 'out';
      readonly into?: boolean;
      readonly reverse?: boolean;
    }
  | { readonly kind: 'run' | 'up' | 'down' | 'present' }
  | { readonly kind: 'advance' | 'break'; readonly location: string }
  | { readonly kind: 'delete'; readonly numbers: readonly number[] }
  | { readonly kind: 'thread'; readonly thread: string; readonly lane?: number }
  | { readonly kind: 'frame'; readonly level: number }
  | { readonly kind: 'record' | 'check'; readonly on: boolean }
  /** An empty id is for the first finding. */
  | { readonly kind: 'check-from'; readonly id: string }
  | { readonly kind: 'dispatch'; readonly id: number }
  | { readonly kind: 'origin'; readonly expression: string }
  | { readonly kind: 'assign'; readonly variable: string; readonly expression: string };

export interface Actions {
  readonly actions: readonly Action[];
  /** The actions need no stopped thread, and so do not wait for the program to stop. */
  readonly atOnce?: boolean;
  /** The actions choose a thread, and the user's own frame in it is then selected. */
  readonly opensUsersFrame?: boolean;
}

export interface ArrayName {
  readonly expression: string;
  readonly field?: string;
  /** Positions on all of a tensor's axes but the last two. Without them, its matrices are shown one below the other. */
  readonly plane?: readonly number[];
}

export interface ValuesRequest extends ArrayName {
  /** Whose lanes. */
  readonly scope: 'wave' | 'block';
  /** For an array or a pointer, whether its elements are wanted in place of its value in each lane. */
  readonly showsMemory: boolean;
  readonly columns?: number;
}

/** Runs of `count` elements. */
export interface CellsRequest extends ArrayName {
  readonly starts: readonly number[];
  readonly count: number;
}

/** Each is a POST to its name. A failure has its message as text, and the status 409 if the session is busy. */
export interface Calls {
  state(request: object): State;
  source(request: { readonly path: string }): Source;
  values(request: ValuesRequest): LaneValues | ArrayValues | SingleValue;
  cells(request: CellsRequest): Cell[][];
  outlier(request: ArrayName & { readonly kind: Outlier; readonly after: number }): { readonly index?: number };
  complete(request: { readonly line: string }): string[];
  command(request: { readonly lines: readonly string[] }): void;
  act(request: Actions): void;
  /** Runs the program, unless it has been started. */
  start(request: object): void;
  interrupt(request: object): void;
}

export interface Said {
  readonly kind: 'command' | 'stdout' | 'stderr';
  readonly text: string;
}

/** Sent as server-sent events. The first has all that was said before. */
export interface News {
  readonly said: readonly Said[];
  readonly changed: boolean;
}
