/** The commands that list what the program defines, on both sides. */

import { userPattern } from '../../common/user-pattern.js';
import type { SymbolKind } from '../../service/index.js';
import type { Command, Interpreter } from '../command.js';
import { errors } from '../errors.js';
import { completeFunction } from './completion.js';

function catalogue(kind: SymbolKind): Command {
  return {
    name: `info ${kind}s`,
    category: 'status',
    usage: '[REGEXP]',
    summary: `List the ${kind}s of the device code. On a host thread, the host's come first.`,
    async run({ here, out, forward }, argument): Promise<void> {
      const onHost = here.isOnHost;
      if (onHost) await forward(`info ${kind}s ${argument}`);
      const pattern = argument.replace(/^(-[qn]\b\s*|-t\s+('[^']*'|\S+)\s*)*(--\s+)?/, '');
      const lines = here.symbols.catalogue(kind, userPattern(pattern));
      if (onHost && lines.length === 0) return;
      const heading = pattern ? `All ${kind}s matching regular expression "${pattern}":` : `All defined ${kind}s:`;
      out.line([onHost ? '\nOn the device:' : heading, ...lines].join('\n'));
    },
  };
}

async function showScope({ here, out, forward }: Interpreter, place: string): Promise<void> {
  if (!place) throw errors.argumentRequired('a function or FILE:LINE');
  const variables = here.symbols.scopeAt(place);
  if (!variables) return forward(`info scope ${place}`);
  out.line(variables.length > 0 ? `Scope for ${place}:` : `Symbol table for "${place}" has no variables.`);
  for (const { name, storage, type, size } of variables)
    out.line(`Symbol ${name} is ${storage} of type ${type}, length ${size}.`);
}

function showSource({ here, out }: Interpreter): void {
  const { name, found, unit } = here.symbols.currentSource() ?? {};
  out.line(name === undefined ? 'No current source file.' : `Current source file is ${name}`);
  if (found) out.line(`Located in ${found.path}\nContains ${found.lines} lines.`);
  if (unit) out.line(`Producer is ${unit.producer}.\nCompiled with DWARF ${unit.dwarfVersion} debugging format.`);
}

export const CATALOGUE_COMMANDS: readonly Command[] = [
  ...(['function', 'variable', 'type'] as const).map(catalogue),
  {
    name: 'info scope',
    category: 'status',
    usage: 'FUNCTION | [FILE:]LINE',
    summary: 'List the arguments and local variables that are visible at a place.',
    run: showScope,
    complete: completeFunction,
  },
  {
    name: 'info source',
    category: 'status',
    summary: "Describe the current frame's source file.",
    forwardsOnHost: true,
    run: showSource,
  },
];
