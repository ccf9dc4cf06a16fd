import { UserError } from '../../common/user-error.js';
import { DwarfError } from '../../dwarf/errors.js';

/** A host's file that has gone or is corrupt has no symbols, and the rest of a report is still of use. */
export function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof UserError || error instanceof DwarfError) return undefined;
    throw error;
  }
}
