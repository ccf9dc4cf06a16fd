/** `list` and `info line`. */
import { UserError } from '../../../common/user-error.js';
import type { Listing } from '../../../session/inspection/listing.js';
import { globalAddress } from '../../../source/values/pointers.js';
import { VOID } from '../../../source/values/types.js';
import { pointerValue } from '../../../source/values/value.js';
import type { Command, CommandContext } from '../../command.js';
import { completeFunction } from './completion.js';
import type { ExamineState } from './memory.js';

export type Side = 'host' | 'device';

export interface SourceState {
  listing(context: CommandContext): Listing;
  /** Who listed last, and so goes on. Undefined after a frame has been shown. */
  side?: Side;
}

/** Whose place the argument names. Where both know it, the side that has the focus answers. */
async function sideOf({ session }: CommandContext, argument: string, continues: Side | undefined): Promise<Side> {
  const { symbols, evaluator, host, device } = session;
  if (!host) return 'device';
  const usual = session.focus?.thread.kind === 'wave' ? 'device' : 'host';
  const first = argument.split(',')[0].trim();
  if (/^[-+]?\d*$/.test(first)) return continues ?? usual;
  if (first.startsWith('*')) {
    const isOurs = await evaluator.concernsDevice(first.slice(1));
    const code = isOurs || device ? symbols.codeAt(Number(await evaluator.integer(first.slice(1)))) : undefined;
    return code && (isOurs || code.loadBias) ? 'device' : 'host';
  }
  const [, file, rest = first] = /^([^:]+):(?!:)\s*(.+)$/.exec(first) ?? [];
  if (file && /^\d+$/.test(rest)) {
    const isDevice =
      usual === 'device' ? symbols.sourceFiles(file).length > 0 : symbols.lineSpans(file, Number(rest)).length > 0;
    return isDevice ? 'device' : 'host';
  }
  const sites = symbols.functionSites(rest, file);
  if (sites.length === 0) return 'host';
  if (usual === 'device' || sites.some((site) => site.function.isKernel)) return 'device';
  try {
    await host.console(`info address ${rest}`);
    return 'host';
  } catch (error) {
    if (error instanceof UserError) return 'device';
    throw error;
  }
}

export function sourceCommands(state: SourceState, examined: ExamineState): Command[] {
  return [
    {
      name: 'list',
      aliases: ['l'],
      category: 'data',
      usage: '[- | PLACE | FIRST,LAST]',
      summary: 'Print source lines.',
      details:
        'A place is LINE, FILE:LINE, FUNCTION or *ADDRESS. With no argument, list goes on; with -, it goes back.',
      repeat: (argument) => (argument === '-' ? '-' : ''),
      async run(context, argument): Promise<void> {
        const side = await sideOf(context, argument, state.side);
        if (side === 'host') await context.forward(`list ${argument}`);
        else for (const line of await state.listing(context).list(argument)) context.out.line(line);
        state.side = side;
      },
      complete: completeFunction,
    },
    {
      name: 'info line',
      category: 'status',
      usage: '[PLACE]',
      summary: 'Say at which addresses the code of a source line starts and ends.',
      async run(context, argument): Promise<void> {
        if ((await sideOf(context, argument, state.side)) === 'host') {
          examined.next = 'host';
          return context.forward(`info line ${argument}`);
        }
        const { lines, address } = await state.listing(context).lineInfo(argument);
        for (const line of lines) context.out.line(line);
        if (address === undefined) return;
        examined.next = globalAddress(address);
        await context.session.evaluator.setVariables({ _: pointerValue(VOID, examined.next) });
      },
      complete: completeFunction,
    },
  ];
}
