/** The source of a frame. One that is not at its path is served from where the debugger has it, as from a core. */
import { existsSync } from 'node:fs';
import type { DebugProtocol } from '@vscode/debugprotocol';
import type { SourceFile, SourcePosition } from '../service/index.js';
import { isInToolchain, sourceLines, sourcePath } from '../service/index.js';
import type { Client } from './client.js';
import { errors } from './errors.js';

export class Sources {
  private readonly served: SourceFile[] = [];

  /** At a stop, an editor opens the innermost frame that is not played down. */
  describe(client: Client, position: SourcePosition): DebugProtocol.Source {
    const { file } = position;
    const path = sourcePath(file);
    const isThere = existsSync(path);
    const sourceReference = !isThere && sourceLines(file) ? this.referenceOf(file) : undefined;
    const isOfInterest = (isThere || sourceReference) && !isInToolchain({ position });
    return {
      ...client.toSource(path),
      sourceReference,
      presentationHint: isOfInterest ? undefined : 'deemphasize',
    };
  }

  textOf(reference: number): string {
    const file = this.served.find((_, index) => index + 1 === reference);
    const lines = file && sourceLines(file);
    if (!lines) throw errors.noSourceText();
    return `${lines.join('\n')}\n`;
  }

  private referenceOf(file: SourceFile): number {
    return this.served.findIndex(({ path }) => path === file.path) + 1 || this.served.push(file);
  }
}
