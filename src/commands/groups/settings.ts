/** Each setting is one row here, from which its `set` and its `show` are made. */

import type { Settings } from '../../service/index.js';
import { KINDS, LEAST_BUDGET, parseDiagnosticId, parseKinds, settingText } from '../../service/index.js';
import { splitWord } from '../arguments.js';
import type { Command, Interpreter, Reader } from '../command.js';
import { completeOnHost } from '../completion.js';
import { errors } from '../errors.js';
import { forwardUnknown } from '../forwarding.js';
import { languageText, warnOfMismatch } from '../language.js';
import { sizeText } from '../present/history.js';
import type { Kind, Setting, Values } from '../setting.js';
import { COUNT, DEPTH, LIMIT, oneOf, SWITCH, TEXT } from '../setting.js';
import { ASSIGNMENT_TAIL } from '../table.js';
import { AUTO_LOAD_SETTINGS } from './start-up-files.js';
import { TERMINAL_SETTINGS } from './terminal-settings.js';

const BYTE_UNITS = ['B', 'kB', 'MB', 'GB'];

const SIZE: Kind = {
  usage: 'SIZE | unlimited',
  choices: ['unlimited'],
  parse(text): number {
    if (text && 'unlimited'.startsWith(text)) return Number.POSITIVE_INFINITY;
    const [, amount, prefix = '', binary] = /^(\d+(?:\.\d+)?) *(?:([kmg])(i)?)?b?$/i.exec(text) ?? [];
    const power = BYTE_UNITS.findIndex((unit) => unit.toUpperCase() === `${prefix.toUpperCase()}B`);
    const bytes = Math.round(Number(amount) * (binary ? 1024 : 1000) ** power);
    if (!(bytes >= LEAST_BUDGET)) throw errors.badBudget(text);
    return bytes;
  },
};

/** ROCgdb shows what was asked for, and then what the device does. */
function reporting(name: string, key: keyof Values, what: string, summary: string): Setting {
  const shown = ({ service }: Interpreter, value: string): string =>
    `AMDGPU ${what} reporting is ${value} (currently ${isInEffect(service.selection.inferior, name, value) ? 'enabled' : 'disabled'}).`;
  return { name: `amdgpu ${name}`, key, kind: SWITCH, summary, shown };
}

/** The device of a program that runs is precise whatever the settings say. */
export function isInEffect({ live }: { readonly live: boolean }, amdgpuSetting: string, value: string): boolean {
  return live && (amdgpuSetting.includes('precise') || value === 'on');
}

const LANGUAGE = oneOf('auto', 'hip', 'c++', 'c', 'opencl', 'asm', 'fortran', 'rust');

const KIND_LIST: Kind = { usage: 'KIND,...', choices: ['all', ...KINDS], parse: (text) => parseKinds(text) && text };

const FINDING_ID: Kind = { usage: '[ID]', parse: (text) => text && parseDiagnosticId(text) };

// biome-ignore format: a table reads best with two lines to a row
const SETTINGS: readonly Setting[] = [
  { name: 'non-stop', key: 'nonStop', kind: SWITCH, shown: 'Controlling the inferior in non-stop mode is %.',
    summary: 'Whether a stop halts only its own thread. Set it before "run".' },
  { name: 'scheduler-locking', key: 'schedulerLocking', kind: oneOf('off', 'on', 'step', 'replay'),
    shown: 'Mode for locking scheduler during execution is "%".',
    summary: 'Whether only the thread in focus runs: never (off, replay), always (on), or while stepping.' },
  { name: 'schedule-multiple', key: 'scheduleMultiple', kind: SWITCH,
    shown: 'Resuming the execution of threads of all processes is %.',
    summary: 'Whether resuming the current inferior resumes the others too, in all-stop mode.' },
  { name: 'follow-fork-mode', key: 'followForkMode', kind: oneOf('parent', 'child'),
    shown: 'Debugger response to a program call of fork or vfork is "%".', summary: 'Which side of a fork is debugged.' },
  { name: 'detach-on-fork', key: 'detachOnFork', kind: SWITCH,
    shown: 'Whether gdb will detach the child of a fork is %.',
    summary: 'Whether the other side of a fork goes on by itself, or is kept as an inferior.' },
  { name: 'follow-exec-mode', key: 'followExecMode', kind: oneOf('same', 'new'),
    shown: 'Follow exec mode is "%".', summary: 'Whether a process that calls exec stays the same inferior.' },
  { name: 'exec-direction', key: 'execDirection', kind: oneOf('forward', 'reverse'), shown: 'The direction of execution is "%".',
    summary: 'Which way "continue", "step", "next", "stepi", "nexti" and "finish" go.' },
  { name: 'record budget', key: 'recordBudget', kind: SIZE,
    shown: ({ service }) => `The memory budget of a recording is ${sizeText(service.settings.recordBudget)}.`,
    summary: 'How much memory a recording may take, such as 500MB. Beyond that, its oldest part is dropped.' },
  { name: 'args', key: 'args', kind: TEXT, summary: "The program's arguments.",
    shown: 'Argument list to give program being debugged when it is started is "%".' },
  { name: 'breakpoint pending', key: 'pendingBreakpoints', kind: oneOf('auto', 'on', 'off'),
    shown: "Debugger's behavior regarding pending breakpoints is %.",
    summary: 'Whether a location that matches nothing yet makes a breakpoint; auto asks.' },
  { name: 'check', key: 'check', kind: SWITCH, shown: 'Stopping at findings of the checks is %.',
    summary: 'Whether the program is checked as by "wavebreak check", and stops at each finding. Set it before the GPU is used.' },
  { name: 'check-kinds', key: 'checkKinds', kind: KIND_LIST, shown: 'The kinds of finding to look for are "%".',
    summary: 'What the next run is checked for, such as "data-race,deadlock" or "-leak".' },
  { name: 'check-from', key: 'checkFrom', kind: FINDING_ID, shown: 'The finding to run to is "%".',
    summary: 'The finding that the next run goes to, past all others. With no ID, it stops at the first.' },
  { name: 'exact-code', key: 'exactCode', kind: SWITCH, shown: 'Debugging the exact code of Triton kernels is %.',
    summary: 'Whether the next run leaves Triton kernels as a plain run compiles them. Their tensors are then optimized out.' },
  { name: 'step-into-headers', key: 'stepIntoHeaders', kind: SWITCH, shown: "Stepping into library headers is %.",
    summary: 'Whether "step" on a wave stops in the headers of HIP, clang, the standard library and Kokkos.' },
  { name: 'stop-on-solib-events', key: 'stopOnCodeObjects', kind: COUNT,
    shown: 'Stopping for shared library events is %.',
    summary: 'With 1, stop when a library or a code object is loaded or unloaded.' },
  { name: 'language', key: 'language', kind: LANGUAGE, apply: warnOfMismatch,
    shown: languageText, summary: 'The language of expressions. threadIdx and its kin need hip, which auto is in device code.' },
  { name: 'print elements', key: 'printElements', kind: LIMIT,
    shown: 'Limit on string chars or array elements to print is %.', summary: 'How much of an array is printed.' },
  { name: 'print repeats', key: 'printRepeats', kind: LIMIT,
    shown: 'Threshold for repeated print elements is %.', summary: 'How many equal elements are folded into one.' },
  { name: 'print pretty', key: 'printPretty', kind: SWITCH,
    shown: 'Pretty formatting of structures is %.', summary: 'Whether each member of a struct gets a line.' },
  { name: 'print max-depth', key: 'printMaxDepth', kind: DEPTH,
    shown: 'Maximum recursion depth is %.', summary: 'How deep structs and arrays are opened.' },
  { name: 'print array', key: 'printArray', kind: SWITCH,
    shown: 'Pretty formatting of arrays is %.', summary: 'Whether each element of an array gets a line.' },
  { name: 'print array-indexes', key: 'printArrayIndexes', kind: SWITCH,
    shown: 'Printing of array indexes is %.', summary: 'Whether each element is shown with its index.' },
  { name: 'print null-stop', key: 'printNullStop', kind: SWITCH,
    shown: 'Printing of char arrays to stop at first null char is %.', summary: 'Whether a char array ends at a null.' },
  { name: 'print address', key: 'printAddress', kind: SWITCH,
    shown: 'Printing of addresses is %.', summary: 'Whether pointers and frames show their addresses.' },
  { name: 'print symbol', key: 'printSymbol', kind: SWITCH,
    shown: 'Printing of symbol names when printing pointers is %.', summary: 'Whether a pointer to data names its symbol.' },
  { name: 'print asm-demangle', key: 'printAsmDemangle', kind: SWITCH,
    shown: 'Demangling of C++/ObjC names in disassembly listings is %.',
    summary: 'Whether `x` and `disassemble` demangle their labels. On, but off in `wavebreak-gdb`, as in GDB.' },
  { name: 'print static-members', key: 'printStaticMembers', kind: SWITCH,
    shown: 'Printing of C++ static members is %.', summary: 'Whether an object shows its static members.' },
  { name: 'print object', key: 'printObject', kind: SWITCH,
    shown: "Printing of object's derived type based on vtable info is %.",
    summary: 'Whether an object with a vtable is printed as the class that it was made as.' },
  { name: 'print raw-values', key: 'printRawValues', kind: SWITCH, shown: 'Printing of values in raw form is %.',
    summary: 'Whether a value shows its members, and not what a pretty-printer makes of them.' },
  { name: 'print frame-arguments', key: 'printFrameArguments', kind: oneOf('all', 'scalars', 'none'),
    shown: 'Printing of non-scalar frame arguments is "%".', summary: 'Which arguments a frame line shows.' },
  { name: 'print entry-values', key: 'printEntryValues',
    kind: oneOf('no', 'only', 'preferred', 'if-needed', 'both', 'compact', 'default'),
    shown: 'Printing of function arguments at function entry is "%".',
    summary: 'Whether a frame line shows what was passed, as NAME@entry. By default, a wave does if the value is lost.' },
  { name: 'max-value-size', key: 'maxValueSize', kind: LIMIT,
    shown: 'Maximum value size is % bytes.', summary: 'The size of the largest value that is read.' },
  { name: 'output-radix', key: 'outputRadix', kind: oneOf('8', '10', '16'),
    shown: 'Default output radix for printing of values is %.', summary: 'The base in which integers are printed.' },
  { name: 'listsize', key: 'listSize', kind: LIMIT,
    shown: 'Number of source lines gdb will list by default is %.', summary: 'How many lines "list" shows.' },
  { name: 'disassemble-next-line', key: 'disassembleNextLine', kind: SWITCH,
    shown: "Debugger's willingness to use disassemble-next-line is %.",
    summary: "Whether each stop shows the next line's instructions." },
  ...TERMINAL_SETTINGS,
  ...AUTO_LOAD_SETTINGS,
  reporting('precise-memory', 'preciseMemory', 'precise memory access',
    "Accepted for ROCgdb's scripts. On the virtual GPU, precise memory access reporting is always enabled."),
  reporting('precise-alu-exceptions', 'preciseAluExceptions', 'precise ALU exceptions',
    'Whether the waves of later dispatches keep their exception flags, which is slow. SIGFPE is always precise.'),
  reporting('lds-exception', 'ldsException', 'LDS address range exception',
    'Whether a read just outside shared memory raises SIGBUS, in place of a warning. A write always does.'),
];

const LANE_DIVERGENCE: Setting = {
  name: 'lane-divergence-support',
  key: 'laneDivergence',
  kind: SWITCH,
  shown: 'Lane divergence support is %.',
  summary: 'Off makes stepping and breakpoints ignore which lanes are active.',
};

/** These would upset the way that gdb is driven, or mean nothing here. */
const IGNORED = ['observer', 'may-interrupt', 'history', 'debug amd-dbgapi', 'debug amd-dbgapi-lib'];

function valueText({ service, here, preferences }: Reader, { key }: Setting): string {
  return settingText({ ...service.settings, ...here.focus.inferior.settings, ...preferences }[key]);
}

async function assign(interpreter: Interpreter, { key, kind, apply }: Setting, text: string): Promise<void> {
  const { service, preferences } = interpreter;
  const { inferior } = service.selection;
  const value = kind.parse(text);
  await apply?.(interpreter, value);
  if (key in preferences) Object.assign(preferences, { [key]: value });
  else if (key in inferior.settings) service.configureInferior(inferior, { [key]: value });
  else await service.configure(key as keyof Values & keyof Settings, value as never);
}

/** The language that a name, or the start of one, stands for. */
export function languageNamed(name: string): string {
  return String(LANGUAGE.parse(name));
}

/** The value alone, for a name such as `print elements`. Undefined if the setting is not one of ours. */
export function settingNamed(reader: Reader, name: string): string | undefined {
  const { node } = reader.table.resolve(`set ${name}`);
  const setting = SETTINGS.find((each) => `set ${each.name}` === node.name);
  return setting && valueText(reader, setting);
}

function commandsOf(setting: Setting, prefix = ''): Command[] {
  const { name, kind, summary, shown } = setting;
  const show = async (interpreter: Interpreter): Promise<void> => {
    const value = valueText(interpreter, setting);
    interpreter.out.line(typeof shown === 'string' ? shown.replace('%', () => value) : await shown(interpreter, value));
  };
  return [
    {
      name: `${prefix}set ${name}`,
      category: 'settings',
      usage: kind.usage,
      summary,
      run: (interpreter, text) => assign(interpreter, setting, text),
      complete: () => kind.choices ?? [],
    },
    { name: `${prefix}show ${name}`, category: 'hidden', summary, run: show },
  ];
}

/** A setting of gdb's, or an assignment. */
function setOther(interpreter: Interpreter, argument: string): Promise<void> {
  if (!argument) throw errors.argumentRequired('expression to compute');
  const word = /^[a-z][\w-]*/.exec(argument)?.[0];
  const assigns = !word || ASSIGNMENT_TAIL.test(argument.slice(word.length)) || /^\w+(::|\+\+|--)/.test(argument);
  if (assigns) return interpreter.execute(`set variable ${argument}`);
  return forwardUnknown(interpreter, { node: interpreter.table.resolve('set').node, argument });
}

async function withSetting(interpreter: Interpreter, argument: string): Promise<void> {
  const [, change, command] = /^(.+?)\s+--\s+(.+)$/.exec(argument) ?? [];
  if (!command) throw errors.argumentRequired('SETTING [VALUE] -- COMMAND');
  const { node } = interpreter.table.resolve(`set ${change}`);
  const own = SETTINGS.find(({ name }) => `set ${name}` === node.name);
  const words = change.split(/\s+/);
  const name = own?.name ?? words.slice(0, words[0] === 'print' ? 2 : Math.max(words.length - 1, 1)).join(' ');
  const before = settingNamed(interpreter, change) ?? (await interpreter.here.requireHost().show(name));
  await interpreter.execute(`set ${change}`);
  try {
    await interpreter.execute(command);
  } finally {
    await (own ? assign(interpreter, own, before) : interpreter.forward(`set ${name} ${before}`));
  }
}

export const SETTING_COMMANDS: readonly Command[] = [
  {
    name: 'set',
    category: 'settings',
    usage: 'SETTING VALUE | VARIABLE = EXPRESSION',
    summary: 'Change a setting or a variable. "show SETTING" shows a setting, and any that is not listed is gdb\'s.',
    repeat: false,
    run: setOther,
    complete: async (interpreter, argument) =>
      (await completeOnHost(interpreter, `set ${argument}`)).map((line) => splitWord(line)[1]),
  },
  ...SETTINGS.flatMap((setting) => commandsOf(setting)),
  ...commandsOf(LANE_DIVERGENCE, 'maintenance '),
  ...['on', 'off'].map(
    (state): Command => ({
      name: `set logging ${state}`,
      category: 'hidden',
      summary: `The older spelling of "set logging enabled ${state}".`,
      run: (interpreter) => interpreter.execute(`set logging enabled ${state}`),
    }),
  ),
  ...IGNORED.map(
    (name): Command => ({
      name: `set ${name}`,
      category: 'hidden',
      summary: 'Accepted, and has no effect.',
      run: () => {},
    }),
  ),
  {
    name: 'with',
    aliases: ['w'],
    category: 'settings',
    usage: 'SETTING [VALUE] -- COMMAND',
    summary: 'Run one command with a setting changed.',
    run: withSetting,
  },
  {
    name: 'show architecture',
    category: 'settings',
    summary: 'Show the architecture of the thread in focus.',
    forwardsOnHost: true,
    run({ service, out }): void {
      const { target } = service.selection.inferior;
      out.line(`The target architecture is set to "auto" (currently "amdgcn${target ? `:${target}` : ''}").`);
    },
  },
];
