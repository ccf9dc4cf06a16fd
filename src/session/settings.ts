import type { PrintSettings } from '../source/values/model.js';
import type { Skip } from './control/skips.js';

export type StreamPaths = readonly [input: string, output: string, errors: string];

/** Each inferior has its own, and a forked child starts with its parent's. */
export interface InferiorSettings {
  /** Kept for ROCgdb's scripts. The virtual device is always precise. */
  preciseMemory: boolean;
  /** Exceptions are always precise. This makes every wave keep its exception flags. */
  preciseAluExceptions: boolean;
  /** A read just outside shared memory is a fault. */
  ldsException: boolean;
  /** The program's arguments, as a shell would read them. */
  args: string;
}

export interface Settings extends PrintSettings {
  nonStop: boolean;
  schedulerLocking: 'off' | 'on' | 'step' | 'replay';
  /** Off makes stepping and breakpoints ignore which lanes are active. */
  laneDivergence: boolean;
  /** `auto`, `hip`, `c++`, or any other of gdb's languages. */
  language: string;
  /** Infinity for `unlimited`, here and below. */
  listSize: number;
  maxValueSize: number;
  disassembleNextLine: boolean;
  /** Whether `step` enters the functions of library headers, and the empty functions of any header. */
  stepIntoHeaders: boolean;
  skips: readonly Skip[];
  stopOnCodeObjects: number;
  followExecMode: 'same' | 'new';
  followForkMode: 'parent' | 'child';
  detachOnFork: boolean;
  /** The user has set one of those two. */
  hasForkPolicy: boolean;
  /** Whether resuming one inferior in all-stop mode resumes them all. */
  scheduleMultiple: boolean;
  execDirection: 'forward' | 'reverse';
  /** Whether each device is recorded. This stays on from run to run. */
  recording: boolean;
  /** The bytes that a recording may take. */
  recordBudget: number;
  /** Whether the next run is checked, and whether one that is stops at findings. */
  check: boolean;
  /** The kinds are as `--kinds` takes them. */
  checkKinds: string;
  /** The finding to run to. Empty for the first. */
  checkFrom: string;
  /** Whether the next run's Triton kernels are left as Triton compiles them, and so keep no values. */
  exactCode: boolean;
  /** The files that the program and shell commands get in place of our own standard streams. */
  streams?: StreamPaths;
}

export function defaultInferiorSettings(): InferiorSettings {
  return { preciseMemory: false, preciseAluExceptions: false, ldsException: false, args: '' };
}

export function defaultSettings(): Settings {
  return {
    nonStop: false,
    schedulerLocking: 'replay',
    laneDivergence: true,
    language: 'auto',
    printElements: 200,
    printRepeats: 10,
    printMaxDepth: 20,
    printPretty: false,
    printArray: false,
    printArrayIndexes: false,
    printNullStop: false,
    printAddress: true,
    printSymbol: true,
    printAsmDemangle: true,
    printStaticMembers: true,
    printObject: false,
    printRawValues: false,
    printFrameArguments: 'scalars',
    printEntryValues: 'default',
    outputRadix: 10,
    listSize: 10,
    disassembleNextLine: false,
    maxValueSize: 65536,
    stepIntoHeaders: false,
    skips: [],
    stopOnCodeObjects: 0,
    followExecMode: 'same',
    followForkMode: 'parent',
    detachOnFork: true,
    hasForkPolicy: false,
    scheduleMultiple: false,
    check: false,
    checkKinds: 'all',
    checkFrom: '',
    exactCode: false,
    execDirection: 'forward',
    recording: false,
    recordBudget: 1e9,
  };
}
