import type { Debuggee } from '../debuggee.js';
import { DATA_BREAKPOINT_REQUESTS } from './breakpoints.js';
import { CONSOLE_REQUESTS } from './console.js';
import { EXECUTION_REQUESTS } from './execution.js';
import { MEMORY_REQUESTS } from './memory.js';
import { STACK_REQUESTS } from './stack.js';
import { VARIABLE_REQUESTS } from './variables.js';

/** The requests that need a launched program. Each handler returns the body of its response. */
export const REQUESTS: Readonly<Record<string, (debuggee: Debuggee, args: never) => unknown>> = {
  ...EXECUTION_REQUESTS,
  ...STACK_REQUESTS,
  ...VARIABLE_REQUESTS,
  ...CONSOLE_REQUESTS,
  ...MEMORY_REQUESTS,
  ...DATA_BREAKPOINT_REQUESTS,
};
