/** Stops, exits and notices, in ROCgdb's words. */

import { detailLines, findingText } from '../../check/index.js';
import type { Fault } from '../../gpu/contract.js';
import type { Watchpoint } from '../../session/breakpoints/model.js';
import type { Exit, SessionEvent, StepEnd, Stop, StopReason } from '../../session/events.js';
import { describeWarning, summarizeFault } from '../../session/fault-report.js';
import { waveTargetId } from '../../session/target-ids.js';
import type { ListedThread } from '../../session/thread-list.js';
import type { Frame } from '../../source/frames/model.js';
import { typeName } from '../../source/values/type-names.js';
import type { Stream } from '../output.js';
import type { Terminal } from '../terminal.js';
import { addressText, frameText, noteHostSource, showFrame, sourceText, styleHostText } from './frames.js';
import { accountText, edgeText, originText } from './history.js';
import { focusText, identify, lanesText, threadLabel } from './threads.js';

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

const WATCH_TITLES = {
  write: 'Hardware watchpoint',
  read: 'Hardware read watchpoint',
  access: 'Hardware access (read/write) watchpoint',
};

export function watchpointTitle({ software, access, number, expression }: Watchpoint): string {
  return `${software ? 'Watchpoint' : WATCH_TITLES[access]} ${number}: ${expression}`;
}

export function inferiorLabel(number: number, pid: number | undefined): string {
  return `Inferior ${number} (${pid === undefined ? 'kernel' : `process ${pid}`})`;
}

export function exitText({ inferior, pid, code, signal }: Exit): string {
  if (signal) return `\nProgram terminated with signal ${signalText(signal)}.\nThe program no longer exists.\n`;
  const how = code ? ` with code ${code.toString(8).padStart(2, '0')}` : ' normally';
  return `[${inferiorLabel(inferior, pid)} exited${code === undefined ? '' : how}]\n`;
}

export function noticeOf(
  terminal: Terminal,
  event: Exclude<SessionEvent, Stop | Exit>,
): { text: string; stream: Stream } {
  switch (event.kind) {
    case 'output':
      return { text: event.text, stream: event.stream };
    case 'warning':
      return { text: `warning: ${event.message}\n`, stream: 'stderr' };
    case 'device-warning':
      return {
        text: `${describeWarning(terminal.session.inferior.client?.loadedCode ?? [], event.warning)}\n`,
        stream: 'stderr',
      };
    case 'exited-aside': {
      const { inferior, pid, signal } = event.exit;
      const killed = signal && `[${inferiorLabel(inferior, pid)} terminated with signal ${signalText(signal)}]\n`;
      return { text: killed || exitText(event.exit), stream: 'stdout' };
    }
    case 'watch-ended':
      return { text: watchEndedText(event.watchpoint), stream: 'stdout' };
    case 'passed':
      return { text: stepText(terminal, event.frame, event.end), stream: 'stdout' };
  }
}

/** The thread that stopped must have the focus. */
export async function showStop(terminal: Terminal, stop: Stop): Promise<void> {
  const { out, session } = terminal;
  const { thread, reason } = stop;
  if (reason.kind === 'wave-exited') {
    if (thread?.kind === 'wave') out.write(`[${waveTargetId(thread.wave)} exited]\nCommand aborted, thread exited.\n`);
    return;
  }
  const switching = stop.switched && thread ? await switchText(terminal, thread) : '';
  if (reason.kind === 'host') await showHostStop(terminal, reason, switching);
  else if (reason.kind === 'stepped' || reason.kind === 'arrived') await showStepEnd(terminal, reason);
  else {
    out.write(await headingOf(terminal, reason, await threadLabel(terminal, thread), switching));
    const inRuntime = reason.kind === 'finding' ? reason.frameLevel !== 0 : reason.kind === 'watch' && reason.byCopy;
    if (thread && showsFrame(reason)) await showFrame(terminal, { numbered: inRuntime });
  }
  if (thread && session.focus?.thread.state === 'stopped') await terminal.data.afterStop?.(terminal);
}

/** Not if the host's line is the answer, as the host itself is elsewhere by now. */
function showsFrame(reason: StopReason): boolean {
  if (reason.kind === 'watch') return !reason.account;
  return reason.kind !== 'moment' || !reason.origin || reason.origin.end.kind === 'wave';
}

async function headingOf(
  terminal: Terminal,
  reason: Exclude<StopReason, StepEnd | Reason<'host' | 'wave-exited'>>,
  who: string,
  switching: string,
): Promise<string> {
  switch (reason.kind) {
    case 'breakpoint': {
      const [{ breakpoint, location }] = reason.hits;
      const title = breakpoint.afterHit === 'delete' ? 'Temporary breakpoint' : 'Breakpoint';
      const number = `${breakpoint.number}${location ? `.${location}` : ''}`;
      return `${switching}\n${who} hit ${title} ${number}, with ${lanesText(reason.lanes)}, `;
    }
    case 'watch': {
      const reports = reason.reports.map(({ watchpoint, oldValue, value }) => {
        const values = oldValue === undefined ? `Value = ${value}` : `Old value = ${oldValue}\nNew value = ${value}`;
        return `\n${who} hit ${watchpointTitle(watchpoint)}\n\n${values}\n`;
      });
      const byCopy = reason.byCopy ? 'a copy or fill of the runtime.\n' : undefined;
      const maker = reason.account ? accountText(terminal, reason.account) : byCopy;
      return switching + reports.join('') + (maker ? `The access was made by ${maker}` : '');
    }
    case 'watch-ended':
      return switching + reason.watchpoints.map(watchEndedText).join('');
    case 'signal': {
      const detail = reason.fault ? faultText(terminal, reason.fault) : '';
      return `\n${who} received signal ${signalText(reason.signal)}.\n${detail}${switching}`;
    }
    case 'history-edge':
      return switching + edgeText(terminal, reason.edge);
    case 'moment':
      return switching + (reason.origin ? originText(terminal, reason.origin, who) : '');
    case 'finding':
      return switching + findingsText(reason, who);
    case 'paused':
      return `\n${who} stopped.\n`;
    case 'code-object':
      return `Stopped due to GPU code object event\n  Inferior ${reason.change} ${reason.uri}\n${switching}`;
  }
}

/** How grave a finding is may turn out only later, so a stop does not say. */
function findingsText({ findings, isPast }: Reason<'finding'>, who: string): string {
  const texts = findings.map((finding) => {
    const { diagnosticId, kind, message } = finding;
    const way = `  The program is past it. To stop there, type "set check-from ${diagnosticId}" and "run".`;
    return isPast
      ? [`Finding ${diagnosticId} has turned out to be a bug.`, findingText(finding), way]
      : [`${who} hit Finding ${diagnosticId}, ${kind}: ${message}`, ...detailLines(finding)];
  });
  return texts.map((lines) => `\n${lines.join('\n')}\n`).join('');
}

async function showHostStop(terminal: Terminal, { cause, report }: Reason<'host'>, switching: string): Promise<void> {
  const afterSignal =
    cause === 'signal-received' ? report.replace(/received signal .*\n/, (line) => line + switching) : undefined;
  terminal.out.write(styleHostText(terminal, afterSignal ?? switching + report));
  await noteHostSource(terminal);
}

async function showStepEnd(terminal: Terminal, end: StepEnd): Promise<void> {
  const { session, out } = terminal;
  const frame = session.focusedFrame();
  if (!frame) return;
  out.write(stepText(terminal, frame, end));
  if (end.kind !== 'arrived' || !end.returned) return;
  const { type, location } = end.returned;
  if (location.kind === 'unknown') {
    out.line(`Value returned has type: ${typeName(type)}. Cannot determine contents`);
    return;
  }
  const value = session.evaluator.valueAt(type, location, frame);
  out.line(`Value returned is $${await session.evaluator.record(value)} = ${session.evaluator.format(value)}`);
}

function stepText(terminal: Terminal, frame: Frame, end: StepEnd): string {
  const source = sourceText(terminal, frame);
  const byLine = end.kind === 'stepped' && end.unit === 'line';
  if (end.kind === 'arrived' || end.frameChanged || !source) {
    return `${frameText(terminal, frame, !frame.atLineStart && !(byLine && source))}\n${source}`;
  }
  return byLine || frame.atLineStart ? source : `${addressText(terminal, frame.pc)}\t${source}`;
}

async function switchText(terminal: Terminal, thread: ListedThread): Promise<string> {
  const target =
    thread.kind === 'wave'
      ? `thread ${await focusText(terminal, thread)}`
      : (await identify(terminal, thread)).targetId;
  return `[Switching to ${target}]\n`;
}

function faultText({ session }: Terminal, fault: Fault): string {
  const { client } = session.inferior;
  const wave = session.focusedWave()?.wave;
  return client && wave ? `${summarizeFault(client, wave, fault)}\n` : '';
}

function watchEndedText({ number }: Watchpoint): string {
  return `\nWatchpoint ${number} deleted because the program has left the block in\nwhich its expression is valid.\n`;
}

function signalText(signal: string): string {
  return signal in SIGNAL_MEANINGS ? `${signal}, ${SIGNAL_MEANINGS[signal]}` : signal;
}
