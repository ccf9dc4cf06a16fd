import { homedir } from 'node:os';
import { join } from 'node:path';

/** The settings that concern only the command language. */
export interface Preferences {
  prompt: string;
  confirm: boolean;
  styled: boolean;
  tracesCommands: boolean;
  logging: boolean;
  logFile: string;
  logOverwrites: boolean;
  logRedirects: boolean;
  pendingBreakpoints: 'auto' | 'on' | 'off';
  interactiveMode: 'auto' | 'on' | 'off';
  pagination: boolean;
  /** Infinity for `unlimited`, here and below. */
  height: number;
  width: number;
  editing: boolean;
  savesHistory: boolean;
  historyFile: string;
  historySize: number;
  annotates: 0 | 1;
  miAsync: boolean;
  loadsLocalInit: boolean;
  /** The folders whose `.gdbinit` is trusted, as patterns with colons between them. */
  safePath: string;
}

export const USUAL_SAFE_PATH = '$debugdir:$datadir/auto-load';

export function defaultPreferences(): Preferences {
  const { env, stdout } = process;
  const isDumb = env.TERM === 'dumb';
  return {
    prompt: '(wavebreak) ',
    confirm: true,
    styled: Boolean(stdout.isTTY) && !env.NO_COLOR && !isDumb,
    tracesCommands: false,
    logging: false,
    logFile: 'gdb.txt',
    logOverwrites: false,
    logRedirects: false,
    pendingBreakpoints: 'auto',
    interactiveMode: 'auto',
    pagination: true,
    // Emacs scrolls by itself.
    height: (!env.INSIDE_EMACS && stdout.rows) || Number.POSITIVE_INFINITY,
    width: stdout.columns || Number.POSITIVE_INFINITY,
    editing: true,
    savesHistory: true,
    historyFile: join(env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'wavebreak/history'),
    historySize: 1000,
    annotates: 0,
    miAsync: false,
    loadsLocalInit: true,
    safePath: USUAL_SAFE_PATH,
  };
}
