import type { Commands } from '../command.js';
import { errors } from '../errors.js';
import { BREAKPOINT_COMMANDS } from './breakpoints.js';
import { CONSOLE_COMMANDS } from './console.js';
import { DISASSEMBLY_COMMANDS } from './disassembly.js';
import { EXECUTION_COMMANDS } from './execution.js';
import { GPU_COMMANDS } from './gpu.js';
import { MEMORY_COMMANDS } from './memory.js';
import { PROGRAM_COMMANDS } from './program.js';
import { REGISTER_COMMANDS } from './registers.js';
import { STACK_COMMANDS } from './stack.js';
import { TARGET_COMMANDS } from './target.js';
import { THREAD_COMMANDS } from './threads.js';
import { VARIABLE_COMMANDS } from './variables.js';

export const COMMANDS: Commands = {
  ...BREAKPOINT_COMMANDS,
  ...CONSOLE_COMMANDS,
  ...DISASSEMBLY_COMMANDS,
  ...EXECUTION_COMMANDS,
  ...GPU_COMMANDS,
  ...MEMORY_COMMANDS,
  ...PROGRAM_COMMANDS,
  ...REGISTER_COMMANDS,
  ...STACK_COMMANDS,
  ...TARGET_COMMANDS,
  ...THREAD_COMMANDS,
  ...VARIABLE_COMMANDS,
  'info-gdb-mi-command': (_, { words }) => {
    if (words.length !== 1) throw errors.usage('MI_COMMAND_NAME');
    return { command: { exists: String(Object.hasOwn(COMMANDS, words[0].replace(/^-/, ''))) } };
  },
};
