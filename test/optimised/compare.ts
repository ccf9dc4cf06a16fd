// Steps an optimised kernel through the device, and judges every value that the debugger would show against the CPU's.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { partsOf, sizeOf, underlying } from '../../dist/dwarf/types.js';
import { startKernel } from '../../dist/runtime/lone/launch.js';
import { prepareProgram } from '../../dist/runtime/program.js';
import { framesOf, readLocation } from '../../dist/source/frames/index.js';
import { locatorOf } from '../../dist/source/frames/variable-locations.js';
import { programSymbols, readSymbols } from '../../dist/source/symbols/index.js';
import { nextStatement } from '../../dist/source/symbols/statements.js';
import { fromRoot } from '../support/paths.ts';
import { CLANG_RELEASE, compile } from '../support/toolchain.ts';
import { UNSET, UNSET_FLOAT } from './truth.ts';

/** Between them, these take nearly every path. */
const LANES = [0, 1, 2, 5];
const BUFFER_BYTES = 1024;

export function buildDeviceCode(source, { toolchain, target, level }) {
  const flags = ['-x', 'hip', '-std=c++17', '-w', '-nogpuinc', '-nogpulib', '--cuda-device-only', '-c', '-g'];
  flags.push(`--offload-arch=${target}`, `-O${level}`, '-include', fromRoot('test/optimised/device.h'));
  return compile(`clang++-${CLANG_RELEASE[toolchain]}`, flags, source, '.co');
}

/** The numbers and pointers that a value is made of. */
function leavesOf(type, offset = 0) {
  const bare = underlying(type);
  if (bare.kind === 'array')
    return Array.from({ length: bare.count }, (_, index) =>
      leavesOf(bare.element, offset + index * sizeOf(bare.element)),
    ).flat();
  if (bare.members) return partsOf(bare).flatMap((part) => leavesOf(part.type, offset + part.bitOffset / 8));
  return [{ offset, size: bare.size, kind: bare.kind === 'pointer' ? 'pointer' : bare.encoding }];
}

/** Undefined if the CPU's value says nothing: it was never set, or it points to the stack. */
function leafAgrees({ offset, size, kind }, shown, truth, buffers) {
  const [ours, theirs] = [shown, truth].map((bytes) => bytes.subarray(offset, offset + size));
  if (theirs.every((byte) => byte === (kind === 'float' ? UNSET_FLOAT : UNSET))) return undefined;
  if (kind === 'pointer') {
    const [onDevice, onHost] = [ours, theirs].map((bytes) => Number(bytes.readBigUInt64LE()));
    const buffer = buffers.find(({ host }) => onHost >= host && onHost < host + BUFFER_BYTES);
    return buffer && onDevice - buffer.device === onHost - buffer.host;
  }
  if (kind !== 'float' || ours.equals(theirs)) return ours.equals(theirs);
  // The GPU fuses products with sums.
  const [a, b] = [ours, theirs].map((bytes) => (size === 4 ? bytes.readFloatLE() : bytes.readDoubleLE()));
  return Math.abs(a - b) <= 1e-5 * Math.abs(b);
}

function agrees({ name, bytes, leaves }, { values }, buffers) {
  if (!values.has(name)) return undefined;
  const truth = Buffer.from(values.get(name), 'hex');
  const verdicts = leaves.map((leaf) => leafAgrees(leaf, bytes, truth, buffers));
  return verdicts.includes(false) ? false : verdicts.find(Boolean);
}

function valuesOf(variables, frame) {
  return variables.flatMap(({ name, type, locate }) => {
    const location = locate(frame);
    if (location.kind === 'unknown' || location.space === 'local') return [];
    const { bytes, missing } = readLocation(location, sizeOf(type), frame);
    const leaves = leavesOf(type).filter(({ offset, size }) => !missing?.subarray(offset, offset + size).some(Boolean));
    return leaves.length > 0 ? [{ name, bytes: Buffer.from(bytes), leaves }] : [];
  });
}

/** What the debugger shows in a frame, and what it would show if it took the debug info at its word. */
function valuesIn(frame) {
  const { scope, function: owner } = frame;
  const names = new Set([...scope.locals(), ...scope.parameters()].map(({ name }) => name));
  const shown = Array.from(names, (name) => scope.lookup(name).variable);
  const scopes = owner.code.image.scopesAt(frame.pc - owner.code.loadBias);
  const entries = scopes.slice(scopes.indexOf(owner.die)).flatMap(({ children }) => children);
  const described = shown.flatMap(({ name, type }) => {
    const entry = entries.find((each) => each.name === name);
    return entry ? [{ name, type, locate: locatorOf(owner.code, entry, type, scope.point) }] : [];
  });
  return { shown: valuesOf(shown, frame), described: valuesOf(described, frame) };
}

const knownSites = new Map();

/** For each address in the file that a breakpoint on some line has, the functions that it is shown in. */
function sitesOf(code, symbols, source, loadBias) {
  if (knownSites.has(code)) return knownSites.get(code);
  const sites = new Map();
  for (const index of readFileSync(source, 'latin1').split('\n').keys()) {
    for (const site of symbols.lineSites(basename(source), index + 1))
      sites.set(site.address - loadBias, [...(sites.get(site.address - loadBias) ?? []), site.function.die.offset]);
  }
  knownSites.set(code, sites);
  return sites;
}

/** Steps the kernel's one wave, and notes what is shown at each breakpoint, each end of a step and each access. */
async function observe(code, source, { kernel, items, arg, results, buffers }) {
  const program = await prepareProgram(code, { kernel, grid: '1', block: String(items), arg });
  const run = await startKernel(program, { jobs: 1, tracksLanes: true });
  const { device } = run.client;
  const symbols = programSymbols();
  let sites = new Map();
  run.client.observe({
    codeLoaded({ codeObject, loadBias }) {
      const loaded = readSymbols(codeObject).loadedAt(loadBias);
      symbols.add(loaded);
      const [own] = symbols.functionsNamed(kernel);
      sites = sitesOf(code, symbols, source, loadBias);
      device.whilePaused(() => device.setBreakpoints([own.entry]));
    },
  });

  const stops = [];
  let pointers = null;
  function note(wave) {
    const { image, loadBias } = symbols.codeAt(wave.pc);
    const word = Buffer.from(wave.read('global', wave.pc, 4, 0)).readUInt32LE();
    // The encodings of vector memory instructions start with these bits on every target.
    const isAccess = word >>> 27 === 0b11011 || word >>> 26 === 0b111000 || word >>> 26 === 0b111011;
    const endsStep = nextStatement(image, wave.pc - loadBias) === wave.pc - loadBias;
    const site = sites.get(wave.pc - loadBias);
    if (!site && !endsStep && !isAccess) return;
    for (const lane of LANES) {
      const isOn = (wave.exec >> BigInt(lane)) & 1n;
      if (!isOn && (!site || !wave.switchedOffAt(lane))) continue;
      for (const frame of framesOf(symbols, wave, lane)) {
        if (frame.position?.file.path !== source) continue;
        const isSite = frame.depth === wave.depth && site?.includes(frame.function.die.offset);
        const kind = !isOn
          ? 'waiting'
          : isSite
            ? 'breakpoint'
            : frame.level > 0
              ? 'caller'
              : endsStep
                ? 'step'
                : 'access';
        const owner = frame.function.name.replace(/<.*/, '');
        stops.push({ kind, lane, owner, line: frame.position.line, pc: frame.pc - loadBias, ...valuesIn(frame) });
      }
    }
  }

  let computed = null;
  const failure = new Promise((_, reject) => {
    device.on('error', reject);
    device.on('stop', ({ kind, wave, fault }) => {
      try {
        assert.notEqual(kind, 'fault', fault?.kind);
        if (kind === 'exited') computed = device.memory.read(pointers[2].device, 4 * results.length);
        else {
          const kernarg = Buffer.from(wave.read('global', wave.dispatch.kernargAddress, 32, 0));
          pointers ??= buffers.map((host, index) => ({ host, device: Number(kernarg.readBigUInt64LE(8 * index)) }));
          note(wave);
          wave.step({ ranges: [], maxDepth: 1000 });
        }
        device.resume();
      } catch (error) {
        reject(error);
      }
    });
  });
  await Promise.race([run.run(), failure]).finally(() => run.close());
  assert.deepEqual([...new Int32Array(computed.slice().buffer)], results, `${kernel} computes what the CPU does`);
  return { stops, pointers };
}

/**
 * At a breakpoint, the values must be those from just before the statement. If the breakpoint is hit as often as the
 * statement runs, they must be those of that very round. Elsewhere the statement may be under way, so each value may also
 * be one from within it or just after it. All of a frame's values must be from one round.
 */
function roundsOf(moments, kind) {
  if (kind === 'breakpoint') return moments.filter(({ when }) => when === 'b').map((moment) => [moment]);
  const starts = moments.flatMap(({ when }, index) => (when === 'b' ? [index] : []));
  // The parts of a loop's header share a line, so a round reaches to the next one's start.
  return starts.map((start, index) =>
    moments.slice(start, (starts[index + 1] ?? moments.length) + (moments[start].isHeader ? 1 : 0)),
  );
}

/** Judges a stop's values by the round that fits them best. A value that the CPU never set is left out. */
function verdictsOn(values, rounds, pointers) {
  const verdictsIn = (round) =>
    values.map((value) => {
      const verdicts = round.map((moment) => agrees(value, moment, pointers));
      return verdicts.includes(true) || (verdicts.includes(undefined) ? undefined : false);
    });
  const wrongIn = ({ verdicts }) => verdicts.filter((verdict) => verdict === false).length;
  const [best] = rounds
    .map((round) => ({ round, verdicts: verdictsIn(round) }))
    .sort((a, b) => wrongIn(a) - wrongIn(b));
  return values.flatMap(({ name, bytes }, index) => {
    const isRight = best?.verdicts[index];
    const expected = best?.round[0].values.get(name);
    return isRight === undefined ? [] : [{ name, isRight, found: bytes.toString('hex'), expected }];
  });
}

/**
 * Runs each kernel, and describes each `wrong` value that is shown. It counts the `right` ones, the values of the debug
 * info that are right (`offered`) and that are not (`misleading`), and how many of those offered are `kept`.
 */
export async function judge(code, source, truths) {
  const tally = { wrong: [], right: 0, offered: 0, misleading: 0, kept: 0 };
  for (const truth of truths) {
    const { stops, pointers } = await observe(code, source, truth);
    const keyOf = ({ lane, owner, line }) => `${lane} ${owner} ${line}`;
    const hits = new Map();
    for (const stop of stops.filter(({ kind }) => kind === 'breakpoint'))
      hits.set(keyOf(stop), [...(hits.get(keyOf(stop)) ?? []), stop]);

    for (const stop of stops) {
      const moments = truth.moments.get(keyOf(stop)) ?? [];
      let rounds = roundsOf(moments, stop.kind);
      if (stop.kind === 'breakpoint' && hits.get(keyOf(stop)).length === rounds.length && !moments[0].isHeader)
        rounds = [rounds[hits.get(keyOf(stop)).indexOf(stop)]];
      const shown = verdictsOn(stop.shown, rounds, pointers);
      for (const { name, isRight, found, expected } of shown) {
        const where = `${stop.owner}:${stop.line} (${stop.kind} at 0x${stop.pc.toString(16)}, lane ${stop.lane})`;
        if (isRight) tally.right++;
        else tally.wrong.push(`${where}: the bytes of ${name} are ${found}, not ${expected}`);
      }
      for (const { name, isRight } of verdictsOn(stop.described, rounds, pointers)) {
        tally[isRight ? 'offered' : 'misleading']++;
        if (isRight && shown.some((each) => each.name === name)) tally.kept++;
      }
    }
  }
  return tally;
}
