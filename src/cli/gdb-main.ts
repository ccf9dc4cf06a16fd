#!/usr/bin/env node
/** `wavebreak debug` under one name and with GDB's prompt, for tools that take the path of a gdb. */
import { runCommandLine } from './command-line.js';

await runCommandLine(['debug', '--as-gdb', ...process.argv.slice(2)]);
