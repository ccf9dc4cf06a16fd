#!/usr/bin/env node
/** `wavebreak debug` under one name, for tools that take the path of a gdb. */
import { runCommandLine } from './command-line.js';

await runCommandLine(['debug', ...process.argv.slice(2)]);
