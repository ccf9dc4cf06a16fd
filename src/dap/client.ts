/** The editor at the other end: what it understands, and how it counts lines and names files. */
import { basename } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { DebugProtocol } from '@vscode/debugprotocol';
import { errors } from './errors.js';

export class Client {
  features: Partial<DebugProtocol.InitializeRequestArguments> = {};

  constructor(readonly send: (event: string, body?: object) => void) {}

  /** Its number for the first column. */
  get firstColumn(): number {
    return this.features.columnsStartAt1 === false ? 0 : 1;
  }

  get firstLine(): number {
    return this.features.linesStartAt1 === false ? 0 : 1;
  }

  toLine(line: number): number {
    return line - 1 + this.firstLine;
  }

  fromLine(line: number): number {
    return line + 1 - this.firstLine;
  }

  toSource(path: string): DebugProtocol.Source {
    return {
      name: basename(path),
      path: this.features.pathFormat === 'uri' ? pathToFileURL(path).href : path,
    };
  }

  fromPath(path: string): string {
    try {
      return path.startsWith('file://') ? fileURLToPath(path) : path;
    } catch {
      throw errors.badArgument('source.path', 'the path or URI of a file on this machine');
    }
  }

  print(output: string, category: 'console' | 'important' | 'stdout' | 'stderr' = 'console'): void {
    if (output) this.send('output', { category, output });
  }
}
