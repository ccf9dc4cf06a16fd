import type { Command } from '../command.js';
import { ATTACH_COMMAND } from './attach.js';
import { BREAKPOINT_COMMANDS } from './breakpoints.js';
import { CORE_COMMANDS } from './cores.js';
import { FINDING_COMMANDS } from './findings.js';
import { HIP_ERROR_COMMANDS } from './hip-errors.js';
import { INFERIOR_COMMANDS } from './inferiors.js';
import { INSTANCE_COMMANDS } from './instances.js';
import { LANE_COMMANDS } from './lanes.js';
import { REVERSE_COMMANDS } from './reverse.js';
import { RUNNING_COMMANDS } from './running.js';
import { SCRIPT_COMMANDS } from './scripts.js';
import { SETTING_COMMANDS } from './settings.js';
import { SKIP_COMMANDS } from './skips.js';
import { SOURCE_SEARCH_COMMANDS } from './source-search.js';
import { STACK_COMMANDS } from './stack.js';
import { START_UP_COMMANDS } from './start-up-files.js';
import { STATUS_COMMANDS } from './status.js';
import { SUPPORT_COMMANDS } from './support.js';
import { THREAD_COMMANDS } from './threads.js';

/** Every command but those that show data, which keep state and so are made for each interpreter. */
export const SESSION_COMMANDS: readonly Command[] = [
  ...RUNNING_COMMANDS,
  ...REVERSE_COMMANDS,
  ATTACH_COMMAND,
  ...SKIP_COMMANDS,
  ...BREAKPOINT_COMMANDS,
  ...HIP_ERROR_COMMANDS,
  ...THREAD_COMMANDS,
  ...LANE_COMMANDS,
  ...INSTANCE_COMMANDS,
  ...INFERIOR_COMMANDS,
  ...STACK_COMMANDS,
  ...STATUS_COMMANDS,
  ...FINDING_COMMANDS,
  ...SETTING_COMMANDS,
  ...SOURCE_SEARCH_COMMANDS,
  ...SCRIPT_COMMANDS,
  ...START_UP_COMMANDS,
  ...SUPPORT_COMMANDS,
  ...CORE_COMMANDS,
];

/** Abbreviations of words that are no commands by themselves. */
export const GROUP_ALIASES: Readonly<Record<string, string>> = { i: 'info', inf: 'info', mt: 'maintenance' };
