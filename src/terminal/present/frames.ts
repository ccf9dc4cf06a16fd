import { hex } from '../../common/hex.js';
import { textOf, tupleOf } from '../../session/host/mi.js';
import type { Frame } from '../../source/frames/model.js';
import { sourceLines } from '../../source/symbols/index.js';
import type { Terminal } from '../terminal.js';

export function addressText({ style }: Terminal, address: number): string {
  return style.address(hex(address, 16));
}

/** `0x... in scale (p=0x...) at demo.hip:8` */
export function frameText(terminal: Terminal, frame: Frame, withAddress = !frame.atLineStart): string {
  const { session, style } = terminal;
  const address = withAddress && session.settings.printAddress ? `${addressText(terminal, frame.pc)} in ` : '';
  const args = session.evaluator.frameArguments(frame).map(({ name, value }) => `${style.variable(name)}=${value}`);
  const { position } = frame;
  const uri = position ? undefined : session.code.list().find(({ symbols }) => symbols === frame.function?.code)?.uri;
  const where = position ? ` at ${style.file(position.file.name)}:${position.line}` : uri && ` from ${style.file(uri)}`;
  return `${address}${style.function(frame.function?.name ?? '??')} (${args.join(', ')})${where ?? ''}`;
}

export function numberedFrameText(terminal: Terminal, frame: Frame): string {
  return `#${String(frame.level).padEnd(2)} ${frameText(terminal, frame)}${frame.parked && frame.level === 0 ? terminal.style.dim(' (lane waits here)') : ''}`;
}

/** The frame's source line with its end, or nothing if it has none. `list` goes on from there. */
export function sourceText(terminal: Terminal, { position }: Frame): string {
  if (!position) return '';
  const { file, line } = position;
  noteSource(terminal, file.path, line);
  const lines = sourceLines(file);
  if (!lines) return `${line}\t${file.name}: No such file or directory.\n`;
  if (line > lines.length) return `Line number ${line} out of range; "${file.name}" has ${lines.length} lines.\n`;
  return `${line}\t${lines[line - 1]}\n`;
}

/** Prints the frame in focus, on either side. */
export async function showFrame(terminal: Terminal, { numbered = true } = {}): Promise<void> {
  const { session, out } = terminal;
  const frame = session.focusedFrame();
  if (frame) {
    out.write(`${(numbered ? numberedFrameText : frameText)(terminal, frame)}\n${sourceText(terminal, frame)}`);
    return;
  }
  const text = await session.requireHost().console('frame');
  out.write(styleHostText(terminal, numbered ? text : text.replace(/^#0 +/, '')));
  await noteHostSource(terminal);
}

export async function noteHostSource(terminal: Terminal): Promise<void> {
  const frame = tupleOf((await terminal.session.host?.mi('-stack-info-frame'))?.frame);
  const path = textOf(frame?.fullname);
  if (path?.startsWith('/')) noteSource(terminal, path, Number(frame?.line));
}

/** gdb does not colour what it sends over MI, so its frame lines are coloured here. */
export function styleHostText({ style }: Terminal, text: string): string {
  return text.replace(
    /(?:(0x[\da-f]{16}) in )?([\w:~<>?]+)( \(.*\) (?:at|from) )([^\s:]+)((?::\d+)?)$/gm,
    (_, address: string | undefined, name: string, middle: string, file: string, line: string) =>
      `${address ? `${style.address(address)} in ` : ''}${style.function(name)}${middle}${style.file(file)}${line}`,
  );
}

function noteSource(terminal: Terminal, path: string, line: number): void {
  terminal.session.lastSource = { path, line };
  terminal.data.sourceShown?.({ path, line });
}
