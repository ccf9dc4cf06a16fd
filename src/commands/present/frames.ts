import { basename } from 'node:path';
import { hex } from '../../common/hex.js';
import type { WaveFrame } from '../../service/index.js';
import { sourceLines } from '../../service/index.js';
import type { Interpreter } from '../command.js';

export function pcText({ style }: Interpreter, address: number): string {
  return style.address(hex(address, 16));
}

/** `0x... in scale (p=0x...) at demo.hip:8` */
export function frameText(interpreter: Interpreter, frame: WaveFrame, withAddress = !frame.atLineStart): string {
  const { service, style } = interpreter;
  const address = withAddress && service.settings.printAddress ? `${pcText(interpreter, frame.pc)} in ` : '';
  const args = frame.argumentSummaries().map(({ name, value }) => `${style.variable(name)}=${value}`);
  const { position, library: uri } = frame;
  const where = position ? ` at ${style.file(position.file.name)}:${position.line}` : uri && ` from ${style.file(uri)}`;
  return `${address}${style.function(frame.function ?? '??')} (${args.join(', ')})${where ?? ''}`;
}

export function numberedFrameText(interpreter: Interpreter, frame: WaveFrame): string {
  return `#${String(frame.level).padEnd(2)} ${frameText(interpreter, frame)}${frame.isWaiting ? interpreter.style.dim(' (lane waits here)') : ''}`;
}

/** The Python frames that launched a Triton kernel. They have no numbers, since they cannot be selected. */
export function launchText({ style }: Interpreter, { instance }: WaveFrame): string {
  const lines = (instance?.launchStack ?? []).map(
    ({ function: name, file, line }) => `    ${style.function(name)} at ${style.file(basename(file))}:${line}\n`,
  );
  return lines.length > 0 ? `Launched with a grid of (${instance?.grid.join(', ')}) from\n${lines.join('')}` : '';
}

/** The frame's source line with its end, or nothing if it has none. `list` goes on from there. */
export function sourceText(interpreter: Interpreter, { position }: WaveFrame): string {
  if (!position) return '';
  const { file, line } = position;
  noteSource(interpreter, file.path, line);
  const lines = sourceLines(file);
  if (!lines) return `${line}\t${file.name}: No such file or directory.\n`;
  if (line > lines.length) return `Line number ${line} out of range; "${file.name}" has ${lines.length} lines.\n`;
  return `${line}\t${lines[line - 1]}\n`;
}

/** Prints the frame in focus, on either side. */
export async function showFrame(interpreter: Interpreter, { numbered = true } = {}): Promise<void> {
  const { here, out } = interpreter;
  const frame = here.waveFrame();
  if (frame) {
    out.write(`${(numbered ? numberedFrameText : frameText)(interpreter, frame)}\n${sourceText(interpreter, frame)}`);
    return;
  }
  const text = await here.requireHost().console('frame');
  out.write(styleHostText(interpreter, numbered ? text : text.replace(/^#0 +/, '')));
  await noteHostSource(interpreter);
}

export async function noteHostSource(interpreter: Interpreter): Promise<void> {
  const position = await interpreter.here.hostPosition();
  if (position) noteSource(interpreter, position.file.path, position.line);
}

/** gdb does not colour what it sends over MI, so its frame lines are coloured here. */
export function styleHostText({ style }: Interpreter, text: string): string {
  return text.replace(
    /(?:(0x[\da-f]{16}) in )?([\w:~<>?]+)( \(.*\) (?:at|from) )([^\s:]+)((?::\d+)?)$/gm,
    (_, address: string | undefined, name: string, middle: string, file: string, line: string) =>
      `${address ? `${style.address(address)} in ` : ''}${style.function(name)}${middle}${style.file(file)}${line}`,
  );
}

function noteSource(interpreter: Interpreter, path: string, line: number): void {
  interpreter.service.noteSourceShown({ path, line });
  interpreter.data.sourceShown();
  // Emacs reads only the file and the line. GDB's other fields are left empty.
  if (interpreter.preferences.annotates) interpreter.out.line(`\x1a\x1a${path}:${line}::beg:`);
}
