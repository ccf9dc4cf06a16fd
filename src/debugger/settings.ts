import type { Settings } from './contract.js';
import type { Skip } from './control/skips.js';

export type StreamPaths = readonly [input: string, output: string, errors: string];

export interface SessionSettings extends Settings {
  /** Whether `step` enters the functions of HIP's and clang's own headers. */
  stepIntoHeaders: boolean;
  skips: Skip[];
  /** Kept for ROCgdb's scripts. The virtual device is always precise. */
  preciseMemory: boolean;
  preciseAluExceptions: boolean;
  ldsException: boolean;
  stopOnCodeObjects: number;
  /** The program's arguments, as a shell would read them. */
  args: string;
  /** The files that the program and shell commands get in place of our own standard streams. */
  streams?: StreamPaths;
}

export function defaultSettings(): SessionSettings {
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
    printStaticMembers: true,
    printObject: false,
    printFrameArguments: 'scalars',
    outputRadix: 10,
    listSize: 10,
    disassembleNextLine: false,
    maxValueSize: 65536,
    stepIntoHeaders: false,
    skips: [],
    preciseMemory: false,
    preciseAluExceptions: false,
    ldsException: false,
    stopOnCodeObjects: 0,
    args: '',
  };
}
