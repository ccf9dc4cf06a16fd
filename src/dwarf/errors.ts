import { UserError } from '../common/user-error.js';

/** Debug info that breaks the format. The layers above go on without the part that does. */
export class DwarfError extends UserError {}

export const errors = {
  corrupt: (cause: string) => new DwarfError(`The debug info is corrupt: ${cause}. Rebuild the program.`),
  unsupported: (what: string) => new DwarfError(`The debug info uses ${what}, which is not supported.`),
};
