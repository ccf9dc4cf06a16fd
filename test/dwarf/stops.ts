// Runs a program on the device, and hands each breakpoint hit to the test.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { partsOf, sizeOf, underlying } from '../../dist/dwarf/types.js';
import { startKernel } from '../../dist/runtime/lone/launch.js';
import { prepareProgram } from '../../dist/runtime/program.js';
import { startServer } from '../../dist/runtime/server.js';
import { framesOf, offsetLocation, prepareCall, readLocation } from '../../dist/source/frames/index.js';
import { programSymbols, readSymbols } from '../../dist/source/symbols/index.js';
import { fromRoot } from '../support/paths.ts';

const SETTINGS = { jobs: 1, tracksLanes: true };
export const GONE = '<optimized out>';

/** The number of the line that ends in `// MARK`. */
export function lineOf(source, mark) {
  const index = readFileSync(fromRoot(source), 'utf8')
    .split('\n')
    .findIndex((line) => line.endsWith(`// ${mark}`));
  assert.notEqual(index, -1, `${source} has no line marked ${mark}`);
  return index + 1;
}

/** The value at a location as plain JavaScript. A pointer is its address. */
export function decode(type, location, from) {
  const bare = underlying(type);
  if (location.kind === 'optimized_out') return GONE;
  if (bare.kind === 'array') {
    const step = sizeOf(bare.element);
    return Array.from({ length: bare.count }, (_, index) =>
      decode(bare.element, offsetLocation(location, index * step), from),
    );
  }
  if (bare.members) {
    const fields = partsOf(bare).map(({ name = 'base', type, bitOffset, bitSize }) => {
      if (!bitSize) return [name, decode(type, offsetLocation(location, bitOffset / 8), from)];
      const { bytes, missing } = readLocation({ kind: 'pieces', pieces: [{ location, bitOffset, bitSize }] }, 1, from);
      const wrap = underlying(type).encoding === 'signed' ? BigInt.asIntN : BigInt.asUintN;
      return [name, missing?.[0] & 1 ? GONE : Number(wrap(bitSize, BigInt(bytes[0])))];
    });
    return Object.fromEntries(fields);
  }
  const { bytes, missing } = readLocation(location, bare.size, from);
  if (missing) return GONE;
  const data = Buffer.from(bytes);
  if (bare.encoding === 'float') return bare.size === 4 ? data.readFloatLE() : data.readDoubleLE();
  const signed = bare.signed || bare.encoding?.startsWith('signed');
  if (bare.size === 8) return Number(signed ? data.readBigInt64LE() : data.readBigUInt64LE());
  return signed ? data.readIntLE(0, bare.size) : data.readUIntLE(0, bare.size);
}

/** An optimised value may lack any part, but what it has must be true. */
export function assertKnownParts(actual, expected, message) {
  if (actual === GONE) return;
  if (typeof expected !== 'object') assert.equal(actual, expected, message);
  else for (const key of Object.keys(expected)) assertKnownParts(actual[key], expected[key], `${message}.${key}`);
}

export function variableIn(frame, name) {
  const binding = frame.scope.lookup(name);
  assert.equal(binding?.kind, 'variable', `${name} is no variable in ${frame.function?.name}`);
  return binding.variable;
}

export function valueIn(frame, name) {
  const variable = variableIn(frame, name);
  return decode(variable.type, variable.locate(frame), frame);
}

/** A wave at a breakpoint. */
class Stop {
  constructor(symbols, device, wave, nextStop) {
    Object.assign(this, { symbols, device, wave, nextStop });
  }

  get activeLanes() {
    return Array.from({ length: this.wave.size }, (_, lane) => lane).filter(
      (lane) => (this.wave.exec >> BigInt(lane)) & 1n,
    );
  }

  id(lane) {
    return this.wave.workItemId(lane)[0];
  }

  frames(lane) {
    return framesOf(this.symbols, this.wave, lane);
  }

  /** Runs this wave alone until no more than `depth` calls are open. */
  async runTo(depth) {
    this.wave.step({ ranges: [], maxDepth: depth });
    do this.device.resume(this.wave);
    while ((await this.nextStop()).kind === 'breakpoint' && this.wave.depth > depth);
    assert.equal(this.wave.depth, depth);
  }

  /** False once the wave has ended. */
  async stepInstruction() {
    this.wave.step({ ranges: [], maxDepth: 1000 });
    this.device.resume(this.wave);
    return (await this.nextStop()).kind !== 'exited';
  }

  async call(lane, name, ...args) {
    const [callee] = this.symbols.functionsNamed(name);
    const from = { wave: this.wave, lane };
    const call = prepareCall(from, callee, args, this.device.memory);
    await this.runTo(call.depth);
    const result = call.result();
    call.restore();
    return result && decode(callee.type.returns, result, from);
  }
}

/** `checks` maps the marks of source lines to functions of a `Stop`. Each must be reached. */
export async function visit(path, source, checks, options = {}) {
  const program = await prepareProgram(path, options);
  const symbols = programSymbols();
  const marks = new Map();
  const reached = new Set();
  let fail = (_error) => {};
  const failure = new Promise((_, reject) => {
    fail = reject;
  });

  function attach(client) {
    const { device } = client;
    const waiting = [];
    const nextStop = () => new Promise((resolve) => waiting.push(resolve));
    async function handle(stop) {
      if (stop.kind === 'fault' || stop.kind === 'queue_error')
        assert.fail(`The device stopped: ${stop.fault?.instruction ?? stop.fault?.kind ?? stop.message}`);
      if (waiting.length > 0) return waiting.pop()(stop);
      for (const mark of stop.wave.exec === 0n ? [] : marks.get(stop.wave.pc)) {
        reached.add(mark);
        await checks[mark](new Stop(symbols, device, stop.wave, nextStop));
      }
      device.resume();
    }
    device.on('error', fail);
    device.on('stop', (stop) => handle(stop).catch(fail));
    client.observe({
      codeLoaded({ codeObject, loadBias, isInternal }) {
        if (isInternal) return;
        symbols.add(readSymbols(codeObject).loadedAt(loadBias));
        for (const mark of Object.keys(checks)) {
          for (const { address } of symbols.lineSites(basename(source), lineOf(source, mark))) {
            marks.set(address, new Set(marks.get(address)).add(mark));
          }
        }
        device.whilePaused(() => device.setBreakpoints([...marks.keys()]));
      },
    });
  }

  if (program.kind === 'kernel') {
    const run = await startKernel(program, SETTINGS);
    attach(run.client);
    assert.equal((await Promise.race([run.run(), failure]).finally(() => run.close())).end, 'completed');
  } else {
    const server = await startServer(program, SETTINGS, { connected: attach, refused: fail, failed: fail });
    const child = spawn(program.executable, {
      env: { ...process.env, ...server.environment },
      timeout: 120_000,
      stdio: 'inherit',
    });
    const [status] = await Promise.race([once(child, 'close'), failure]).finally(() => {
      child.kill('SIGKILL');
      return server.close();
    });
    assert.equal(status, 0);
  }
  assert.deepEqual([...reached].sort(), Object.keys(checks).sort());
}
