import type { Command } from '../command.js';
import { errors } from '../errors.js';

function catchCommand(temporary: boolean): Command {
  return {
    name: `${temporary ? 'tcatch' : 'catch'} hiperr`,
    category: 'breakpoints',
    usage: '[if CONDITION]',
    summary: `Stop when a call of HIP's API fails${temporary ? ', once' : ''}.`,
    details: temporary
      ? undefined
      : 'At the stop and in the condition, $_hiperr is the error. A failed launch counts too.',
    repeat: false,
    async run({ service: { breakpoints, selection }, out }, argument): Promise<void> {
      const [, condition] = /^if\b\s*(.+)$/.exec(argument) ?? [];
      if (argument && !condition) throw errors.junk(argument);
      const { number } = await breakpoints.catch(selection, 'hiperr', { temporary });
      try {
        if (condition) await breakpoints.setCondition(selection, number, condition);
      } catch (error) {
        await breakpoints.remove(number);
        throw error;
      }
      out.line(`${temporary ? 'Temporary catchpoint' : 'Catchpoint'} ${number} (HIP error)`);
    },
  };
}

export const HIP_ERROR_COMMANDS: readonly Command[] = [false, true].map(catchCommand);
