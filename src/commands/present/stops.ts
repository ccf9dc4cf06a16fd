/** Stops, exits and notices, in ROCgdb's words. */

import type {
  BreakpointSummary,
  Exit,
  HipError,
  Notice,
  StepEnd,
  Stop,
  StopReason,
  Thread,
  WaveFrame,
} from '../../service/index.js';
import type { Interpreter } from '../command.js';
import type { Stream } from '../output.js';
import { watchpointTitle } from './breakpoints.js';
import { frameText, noteHostSource, pcText, showFrame, sourceText, styleHostText } from './frames.js';
import { edgeText, originText, writerText } from './history.js';
import { focusText, identify, instanceOf, lanesText, programText, threadLabel } from './threads.js';

type Reason<Kind> = Extract<StopReason, { kind: Kind }>;

export const SIGNAL_MEANINGS: Readonly<Record<string, string>> = {
  SIGABRT: 'Aborted',
  SIGALRM: 'Alarm clock',
  SIGBUS: 'Bus error',
  SIGFPE: 'Arithmetic exception',
  SIGHUP: 'Hangup',
  SIGILL: 'Illegal instruction',
  SIGINT: 'Interrupt',
  SIGKILL: 'Killed',
  SIGPIPE: 'Broken pipe',
  SIGQUIT: 'Quit',
  SIGSEGV: 'Segmentation fault',
  SIGTERM: 'Terminated',
  SIGTRAP: 'Trace/breakpoint trap',
};

export interface NoticeText {
  readonly text: string;
  readonly stream: Stream;
}

export function inferiorLabel(number: number, pid: number | undefined): string {
  return `Inferior ${number} (${pid === undefined ? 'kernel' : `process ${pid}`})`;
}

export function exitText({ inferior, pid, code, signal }: Exit): string {
  if (signal) return `\nProgram terminated with signal ${signalText(signal)}.\nThe program no longer exists.\n`;
  const how = code ? ` with code ${code.toString(8).padStart(2, '0')}` : ' normally';
  return `[${inferiorLabel(inferior, pid)} exited${code === undefined ? '' : how}]\n`;
}

export function noticeText(interpreter: Interpreter, event: Notice): NoticeText {
  switch (event.kind) {
    case 'output':
      return { text: event.text, stream: event.stream };
    case 'warning':
      return { text: `warning: ${event.message}\n`, stream: 'stderr' };
    case 'device-warning':
      return { text: `${event.text}\n`, stream: 'stderr' };
    case 'exited-aside': {
      const { inferior, pid, signal } = event.exit;
      const killed = signal && `[${inferiorLabel(inferior, pid)} terminated with signal ${signalText(signal)}]\n`;
      return { text: killed || exitText(event.exit), stream: 'stdout' };
    }
    case 'watch-ended':
      return { text: watchEndedText(event.number), stream: 'stdout' };
    case 'passed':
      return { text: stepText(interpreter, event.frame, event.end), stream: 'stdout' };
  }
}

/** The thread that stopped must have the focus. */
export async function showStop(interpreter: Interpreter, stop: Stop): Promise<void> {
  const { out, service } = interpreter;
  const { thread, reason } = stop;
  if (reason.kind === 'wave-exited') {
    const { wave } = thread ?? {};
    const news = wave?.isTriton ? `Program (${wave.block.join(', ')}) has ended` : `${wave?.targetId} exited`;
    if (wave) out.write(`[${news}]\nCommand aborted, thread exited.\n`);
    return;
  }
  const switching = stop.switched && thread ? await switchText(interpreter, thread) : '';
  if (reason.kind === 'host' && reason.hipError) await showHipError(interpreter, stop, reason.hipError, switching);
  else if (reason.kind === 'host') await showHostStop(interpreter, reason, switching);
  else if (reason.kind === 'stepped' || reason.kind === 'arrived') await showStepEnd(interpreter, reason);
  else {
    out.write(
      await headingOf(interpreter, reason, stop.breakpoints, await threadLabel(interpreter, thread), switching),
    );
    const inRuntime = reason.kind === 'finding' ? reason.frameLevel !== 0 : reason.kind === 'watch' && reason.byCopy;
    if (thread && showsFrame(reason)) await showFrame(interpreter, { numbered: inRuntime });
  }
  if (thread && service.selection.thread?.state === 'stopped') await interpreter.data.afterStop(interpreter);
}

/** Not deep in the runtime's loader, nor if the host's line is the answer, as the host itself is elsewhere by now. */
function showsFrame(reason: StopReason): boolean {
  if (reason.kind === 'code-object') return false;
  if (reason.kind === 'watch') return !reason.write;
  return reason.kind !== 'moment' || !reason.origin || ['wave', 'statement'].includes(reason.origin.end.kind);
}

async function headingOf(
  interpreter: Interpreter,
  reason: Exclude<StopReason, StepEnd | Reason<'host' | 'wave-exited'>>,
  [breakpoint]: readonly BreakpointSummary[],
  who: string,
  switching: string,
): Promise<string> {
  switch (reason.kind) {
    case 'breakpoint': {
      const { location } = reason;
      const title = breakpoint.afterHit === 'delete' ? 'Temporary breakpoint' : 'Breakpoint';
      const number = `${breakpoint.number}${location ? `.${location}` : ''}`;
      const instance = instanceOf(interpreter.service.selection.thread);
      const part = instance ? `in ${programText(instance)}` : `with ${lanesText(reason.lanes)}`;
      return `${switching}\n${who} hit ${title} ${number}, ${part}, `;
    }
    case 'watch': {
      const reports = reason.reports.map(({ watchpoint, oldValue, value }) => {
        const values = oldValue === undefined ? `Value = ${value}` : `Old value = ${oldValue}\nNew value = ${value}`;
        return `\n${who} hit ${watchpointTitle(watchpoint)}\n\n${values}\n`;
      });
      const byCopy = reason.byCopy ? 'a copy or fill of the runtime.\n' : undefined;
      const maker = reason.write ? writerText(interpreter, reason.write) : byCopy;
      return switching + reports.join('') + (maker ? `The access was made by ${maker}` : '');
    }
    case 'watch-ended':
      return switching + reason.numbers.map(watchEndedText).join('');
    case 'signal': {
      const summary = reason.fault?.summary();
      const detail = summary === undefined ? '' : `${summary}\n`;
      return `\n${who} received signal ${signalText(reason.signal)}.\n${detail}${switching}`;
    }
    case 'history-edge':
      return switching + edgeText(interpreter, reason.edge);
    case 'moment':
      return switching + (reason.origin ? originText(interpreter, reason.origin, who) : '');
    case 'finding':
      return switching + findingsText(reason, who);
    case 'paused':
      return `\n${who} stopped.\n`;
    case 'code-object':
      return `${switching}Stopped due to GPU code object event\n  Inferior ${reason.change} ${reason.uri}\n`;
  }
}

/** How grave a finding is may turn out only later, so a stop does not say. */
function findingsText({ findings, isPast }: Reason<'finding'>, who: string): string {
  const texts = findings.map((finding) => {
    const { id, kind, message } = finding;
    const way = `  The program is past it. To stop there, type "set check-from ${id}" and "run".`;
    return isPast
      ? [`Finding ${id} has turned out to be a bug.`, finding.text, way]
      : [`${who} hit Finding ${id}, ${kind}: ${message}`, ...finding.details];
  });
  return texts.map((lines) => `\n${lines.join('\n')}\n`).join('');
}

async function showHostStop(
  interpreter: Interpreter,
  { cause, report }: Reason<'host'>,
  switching: string,
): Promise<void> {
  const afterSignal =
    cause === 'signal-received' ? report.replace(/received signal .*\n/, (line) => line + switching) : undefined;
  interpreter.out.write(styleHostText(interpreter, afterSignal ?? switching + report));
  await noteHostSource(interpreter);
}

export function hipErrorText({ name, code, text }: HipError): string {
  return `HIP API call failed with error ${name} (${code}): ${text}`;
}

async function showHipError(interpreter: Interpreter, stop: Stop, error: HipError, switching: string): Promise<void> {
  const [{ number, afterHit }] = stop.breakpoints;
  const title = `${afterHit === 'delete' ? 'Temporary catchpoint' : 'Catchpoint'} ${number} (HIP error)`;
  const who = await threadLabel(interpreter, stop.thread);
  interpreter.out.line(`${switching}\n${who} hit ${title}\n${hipErrorText(error)}\nThe call was ${error.call}.`);
  await showFrame(interpreter);
}

async function showStepEnd(interpreter: Interpreter, end: StepEnd): Promise<void> {
  const { here, out } = interpreter;
  const frame = here.waveFrame();
  if (!frame) return;
  out.write(stepText(interpreter, frame, end));
  if (end.kind !== 'arrived' || !end.returned) return;
  const value = await end.returned.record();
  if (value) out.line(`Value returned is $${value.number} = ${value.text}`);
  else out.line(`Value returned has type: ${end.returned.type}. Cannot determine contents`);
}

function stepText(interpreter: Interpreter, frame: WaveFrame, end: StepEnd): string {
  const { instance } = frame;
  if (instance?.hasFinished) return `[The last statement of ${programText(instance)} is done]\n`;
  const source = sourceText(interpreter, frame);
  const byLine = end.kind === 'stepped' && end.unit === 'line';
  if (end.kind === 'arrived' || end.frameChanged || !source) {
    return `${frameText(interpreter, frame, !frame.atLineStart && !(byLine && source))}\n${source}`;
  }
  return byLine || frame.atLineStart ? source : `${pcText(interpreter, frame.pc)}\t${source}`;
}

async function switchText(interpreter: Interpreter, thread: Thread): Promise<string> {
  const target = thread.wave
    ? `thread ${await focusText(interpreter, thread)}`
    : (await identify(interpreter, thread)).targetId;
  return `[Switching to ${target}]\n`;
}

function watchEndedText(number: number): string {
  return `\nWatchpoint ${number} deleted because the program has left the block in\nwhich its expression is valid.\n`;
}

export function signalText(signal: string): string {
  return signal in SIGNAL_MEANINGS ? `${signal}, ${SIGNAL_MEANINGS[signal]}` : signal;
}
