/** What a session does before its first prompt, in GDB's order. */

import { attachTo } from '../commands/groups/attach.js';
import { loadCore } from '../commands/groups/cores.js';
import { readSymbols } from '../commands/groups/inferiors.js';
import { sourceFile } from '../commands/groups/scripts.js';
import { addDirectories } from '../commands/groups/source-search.js';
import { homeFile, localFile, sourceLocalFile } from '../commands/groups/start-up-files.js';
import type { CommandInterpreter } from '../commands/interpreter.js';
import { versionText } from '../commands/version.js';
import { shellQuote } from '../common/shell.js';
import type { Service } from '../service/index.js';
import { parseDiagnosticId, parseKinds } from '../service/index.js';
import type { DebugOptions, DebugRequest, Step } from './requests.js';
import { MI_VERSIONS } from './requests.js';

export async function startUp(interpreter: CommandInterpreter, request: DebugRequest): Promise<void> {
  const { program, args, steps, options } = request;
  const { out, service, preferences } = interpreter;
  const { programs } = service;
  const greets = !options.quiet && !options.batch;
  const load = (path: string): Promise<void> =>
    greets
      ? readSymbols(interpreter, service.selection.inferior, path)
      : programs.load(service.selection.inferior, path);
  const earlySteps = earlyStepsOf(request);
  if (options.asGdb) {
    preferences.prompt = '(gdb) ';
    await service.configure('printAsmDemangle', false);
  }
  if (options.fullname || options.annotate === '1') preferences.annotates = 1;
  chooseChecks(service, options);
  if (options.exactCode) service.configureNextRun({ exactCode: true });
  for (const { kind, text } of [...earlySteps, ...steps]) if (kind === 'file') programs.scriptPaths.add(text);
  if (greets) out.write(greeting(options));
  const core = options.core === undefined ? undefined : programs.readCore(options.core);
  if ((program === undefined && !core) || earlySteps.length > 0) await programs.openHost();
  await runSteps(interpreter, earlySteps);
  for (const folder of options.directory ?? []) await addDirectories(interpreter, [folder], true);
  if (options.pid !== undefined) await attachTo(interpreter, options.pid);
  else if (program !== undefined) {
    // A core is whole without its program, which may well be missing here.
    await (core ? interpreter.guarded(() => load(program)) : load(program));
  }
  if (core) await loadCore(interpreter, core);
  const words = options.escapeArgs === false ? args : args.map(shellQuote);
  if (args.length > 0) service.configureInferior(service.selection.inferior, { args: words.join(' ') });
  const local = options.nx ? undefined : localFile();
  if (local) await interpreter.topLevel(() => sourceLocalFile(interpreter, local));
  await runSteps(interpreter, steps);
}

/** Tools that drive a gdb look for its name at the start. */
function greeting({ asGdb, interpreter = 'console' }: DebugOptions): string {
  const banner = asGdb || MI_VERSIONS[interpreter] ? versionText() : '';
  return `${banner}wavebreak: GDB's commands, on a virtual GPU. For a list, type "help".\n`;
}

function earlyStepsOf({ firstSteps, earlySteps, options }: DebugRequest): Step[] {
  const own = (name: 'gdbearlyinit' | 'gdbinit'): Step[] => {
    const path = options.nx || options.nh ? undefined : homeFile(name);
    return path ? [{ kind: 'file', text: path }] : [];
  };
  return [...own('gdbearlyinit'), ...firstSteps, ...own('gdbinit'), ...earlySteps];
}

function chooseChecks(service: Service, { finding, kinds }: DebugRequest['options']): void {
  if (kinds !== undefined) service.configureNextRun({ checkKinds: parseKinds(kinds) && kinds });
  // The cause of a finding lies before it, so the way there is recorded.
  if (finding !== undefined)
    service.configureNextRun({ check: true, checkFrom: parseDiagnosticId(finding), recording: true });
}

/** Commands that follow each other make one script, so the body of `commands` can be given with more `-ex`. */
async function runSteps(interpreter: CommandInterpreter, steps: readonly Step[]): Promise<void> {
  const lines: string[] = [];
  for (const { kind, text } of steps) {
    if (kind === 'command') {
      lines.push(...text.split('\n'));
      continue;
    }
    await interpreter.runEach(lines.splice(0));
    await interpreter.topLevel(() => sourceFile(interpreter, text));
  }
  await interpreter.runEach(lines);
}
