/** The commands that list what the program defines, on both sides. */

import { userPattern } from '../../../common/user-pattern.js';
import { At } from '../../../dwarf/constants.js';
import { catalogueLines, type SymbolKind } from '../../../session/inspection/catalogue.js';
import { inspectionErrors } from '../../../session/inspection/errors.js';
import { scopeAt } from '../../../source/frames/index.js';
import { sourceLines, sourcePath } from '../../../source/symbols/index.js';
import { typeName } from '../../../source/values/type-names.js';
import { byteSize } from '../../../source/values/types.js';
import type { Command, CommandContext } from '../../command.js';
import { completeFunction } from './completion.js';
import { dataErrors } from './errors.js';

function catalogue(kind: SymbolKind): Command {
  return {
    name: `info ${kind}s`,
    category: 'status',
    usage: '[REGEXP]',
    summary: `List the ${kind}s of the device code. On a host thread, the host's come first.`,
    async run({ session, out, forward }, argument): Promise<void> {
      const onHost = session.host !== undefined && session.focus?.thread.kind !== 'wave';
      if (onHost) await forward(`info ${kind}s ${argument}`);
      const pattern = argument.replace(/^(-[qn]\b\s*|-t\s+('[^']*'|\S+)\s*)*(--\s+)?/, '');
      const lines = catalogueLines(session.symbols.codeObjects, kind, userPattern(pattern));
      if (onHost && lines.length === 0) return;
      const heading = pattern ? `All ${kind}s matching regular expression "${pattern}":` : `All defined ${kind}s:`;
      out.line([onHost ? '\nOn the device:' : heading, ...lines].join('\n'));
    },
  };
}

async function showScope({ session, out, forward }: CommandContext, place: string): Promise<void> {
  if (!place) throw dataErrors.required('a function or FILE:LINE');
  const { symbols, host } = session;
  const [, file, line] = /^(?:(.+):)?(\d+)$/.exec(place) ?? [];
  const path = file ?? session.focusedFrame()?.position?.file.path;
  const [site] = line && path ? symbols.lineSites(path, Number(line)) : symbols.functionSites(place);
  if (!site && !host) throw inspectionErrors.noFunction(place);
  if (!site) return forward(`info scope ${place}`);
  const scope = scopeAt(symbols, site.address, site.function);
  const variables = [...scope.parameters(), ...scope.locals()];
  out.line(variables.length > 0 ? `Scope for ${place}:` : `Symbol table for "${place}" has no variables.`);
  for (const { name, type, livesInFrame, locate } of variables) {
    const what = locate().kind === 'optimized_out' ? 'optimized out' : livesInFrame ? 'a variable' : 'static storage';
    out.line(`Symbol ${name} is ${what} of type ${typeName(type)}, length ${byteSize(type)}.`);
  }
}

function showSource({ session, out }: CommandContext): void {
  const frame = session.focusedFrame();
  const file = frame?.position?.file;
  if (!file) {
    out.line('No current source file.');
    return;
  }
  const [unit, lines] = [frame.function?.die?.unit, sourceLines(file)];
  out.line(`Current source file is ${file.name}`);
  if (lines) out.line(`Located in ${sourcePath(file)}\nContains ${lines.length} lines.`);
  if (unit)
    out.line(
      `Producer is ${unit.root().attribute(At.producer)?.value}.\nCompiled with DWARF ${unit.version} debugging format.`,
    );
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
