// Runs random machine code with wild values in its registers, and looks for harm done outside the wave's own storage.

import { once } from 'node:events';
import { checkedSettings, KINDS } from '../../dist/check/index.js';
import { LOCAL_APERTURE, PRIVATE_APERTURE } from '../../dist/common/address-space.js';
import { ARENA_ADDRESS } from '../../dist/common/addresses.js';
import { startDevice } from '../../dist/gpu/contract.js';
import { HOST_VISIBLE, QueueField } from '../../dist/gpu/host-interface.js';
import { GROUP_STORAGE, queueRecord, WaveRecord } from '../../dist/gpu/records.js';
import { decode } from '../../dist/isa/decode.js';
import { disassemble } from '../../dist/isa/disassemble.js';
import { withSettings } from '../../dist/isa/encodings/fields.js';
import { OpcodeFinder } from '../../dist/isa/encodings/opcode-finder.js';
import { sampleCode } from '../../dist/isa/list-opcodes.js';
import { Scalar } from '../../dist/isa/registers.js';
import { PAGE_LIMITS, WaveField } from '../../dist/jit/layout.js';
import { allocateBlock } from '../../dist/runtime/arena.js';
import { u16, u32, u64 } from '../../dist/runtime/protocol.js';
import { Queues } from '../../dist/runtime/queues.js';
import { seededRandom } from '../support/random.ts';

const INSTRUCTIONS = 40;
const ENTRY = 256;
const LOCAL_BYTES = 512;
const PRIVATE_BYTES = 64;
/** A random branch may well make a loop. */
const MOST_EXECUTED = 2000;

/** The parts of a wave's record that say where its memory is, and who it is. */
const FIXED_FIELDS = [
  ...['callStack', 'callCapacity', 'localBase', 'localBytes', 'privateBase'].map((name) => WaveField[name] >> 2),
  ...['group', 'indexInGroup', 'size'].map((name) => WaveRecord[name]),
];
if (!FIXED_FIELDS.every((field) => field > 0)) throw new Error('A field of the wave has been renamed');

/** Purely random words are mostly illegal, so most are an opcode's sample with some bits flipped. */
function randomInstruction(random, target, waveSize, families) {
  for (;;) {
    const sparseness = random.pick([1, 2, 4]);
    const flipped = (word) => word ^ Array.from({ length: sparseness }, random.word).reduce((a, b) => a & b);
    const opcode = random.pick(random.pick(families));
    const keepsOpcode = !random.chance(0.05);
    const sample = sampleCode(opcode);
    const fixed = [...opcode.format.pattern, [opcode.format.opcode, opcode.number]];
    for (let attempt = 0; attempt < 10; attempt++) {
      const words = withSettings(sample.map(flipped), keepsOpcode ? fixed : []);
      const instruction = decode(target, waveSize, new DataView(words.buffer), 0);
      if (!keepsOpcode || instruction?.name === opcode.name) {
        return { words: [...words.subarray(0, (instruction?.size ?? 4) / 4)], text: disassemble(instruction) };
      }
    }
  }
}

function wildPair(random, buffer) {
  const offset = random.pick([0, 4, 0x1000, queueRecord(0) * 4, PAGE_LIMITS, GROUP_STORAGE.start, HOST_VISIBLE.start]);
  const near = (value) => value + random.pick([0, 0, 1, -1, 4, -4, 16, -16, 4 * random.below(4096)]);
  const inBuffer = buffer.address - ARENA_ADDRESS;
  const low = random.pick([
    near(offset),
    near(0),
    near(0),
    near(LOCAL_BYTES),
    near(inBuffer),
    near(inBuffer + 4096),
    random.word(),
  ]);
  const arena = ARENA_ADDRESS / 2 ** 32;
  return [
    low >>> 0,
    random.pick([arena, arena, arena, 0, 0, LOCAL_APERTURE, PRIVATE_APERTURE, 2 ** 32 - 1, random.word()]),
  ];
}

function fillRegisters(random, wave, buffer) {
  for (let index = 0; index < 102; index += 2) {
    for (const [half, word] of wildPair(random, buffer).entries()) wave.setScalar(index + half, word);
  }
  wave.setScalar(Scalar.m0, random.pick([random.word(), random.below(1024), 2 ** 32 - 1]));
  for (let index = 0; index < 256; index += 2) {
    const [low, high] = wildPair(random, buffer);
    const stride = random.pick([0, 4, 4, 64, 2 ** 26]);
    for (let lane = 0; lane < wave.size; lane++) {
      wave.setVector(index, lane, (low + lane * stride) >>> 0);
      wave.setVector(index + 1, lane, high);
    }
  }
}

function descriptorOf(waveSize) {
  const bytes = Buffer.alloc(ENTRY);
  bytes.set(u64(ENTRY), 16);
  bytes.set(u32(63, 1, waveSize === 32 ? 1 << 10 : 0), 48);
  return bytes;
}

/** Returns the waves of a new dispatch of two work-groups, paused at the breakpoint on their first instruction. */
async function launch(device, queue, code, waveSize) {
  const packet = Buffer.concat([u16(2, 1, 2 * waveSize, 1, 1, 0), u32(4 * waveSize, 1, 1, PRIVATE_BYTES, LOCAL_BYTES)]);
  queue.ring.set(Buffer.concat([packet, u64(code.address, 0, 0, 0)]));
  queue.bytes[QueueField.writeIndex] = 1;
  device.setBreakpoints([code.address + ENTRY]);
  device.resume();
  await once(device, 'stop');
  device.setBreakpoints([]);
  return device.waves();
}

/** Steps over each instruction that faults, so that the rest of the stream runs too. */
async function runOn(device, wave, instructionStarts, tally) {
  const limit = device.statistics().instructions + MOST_EXECUTED;
  const left = [...instructionStarts];
  let watchdog: NodeJS.Timeout | undefined;
  await new Promise<void>((resolve, reject) => {
    device.on('error', reject);
    device.on('stop', (stop) => {
      const kind = stop.fault?.kind ?? stop.kind;
      tally[kind] = (tally[kind] ?? 0) + 1;
      if (!wave.alive) return resolve();
      if (kind === 'instrument') return device.resume(wave);
      // Which instruction jumped is not known, so the stream goes on a little further than last time.
      left.splice(0, kind === 'bad_jump' ? 3 : Math.max(left.indexOf(wave.pc) + 1, 1));
      if (left.length === 0) return resolve();
      wave.pc = left[0];
      wave.setScalar(Scalar.execLo, (wave.scalar(Scalar.execLo) | 0x8000_0001) >>> 0);
      device.resume(wave);
    });
    const isStuck = () => (wave.alive && wave.atBarrier) || device.statistics().instructions > limit;
    watchdog = setInterval(() => device.whilePaused(isStuck) && resolve(), 20);
    device.resume(wave);
  }).finally(() => {
    clearInterval(watchdog);
    device.removeAllListeners();
  });
  device.pause();
}

/** All that one wave has no right to change: the other waves, the other group, and the device's tables. */
function othersOf({ arena, running }, wave) {
  const { launch } = running.ofWave(wave.record);
  const slot = wave.record - launch.firstWaveOffset;
  const slotsEnd = GROUP_STORAGE.start + 3 * launch.slotBytes;
  const bytes = (start, end) => Buffer.from(arena.bytes.subarray(start, end));
  return () => ({
    'the constants': bytes(0, 0x1000),
    'the unused queue records': bytes(queueRecord(2) * 4, queueRecord(8) * 4),
    'the page table': bytes(PAGE_LIMITS, PAGE_LIMITS + 0x1000),
    'the groups before': bytes(GROUP_STORAGE.start - 0x1000, slot),
    'the waves after': bytes(wave.record + launch.waveBytes, slotsEnd),
    "the wave's own bounds": Buffer.from(u32(...FIXED_FIELDS.map((field) => arena.words[(wave.record >> 2) + field]))),
  });
}

/** Returns how often each kind of stop came, and throws at the first harm, with the stream that did it. */
export async function runStreams({ target, waveSize, seeds, options = {}, only = /./ }) {
  const opcodes = OpcodeFinder.for(target, waveSize)
    .all()
    .filter(({ name }) => only.test(name));
  if (opcodes.length === 0) return {};
  // A family of opcodes comes up more often if it is large, but not in proportion.
  const families = [...new Set(opcodes.map(({ format }) => format.encoding))].flatMap((encoding) => {
    const family = opcodes.filter(({ format }) => format.encoding === encoding);
    return /^(mimg|vimage|vsample|exp)/.test(encoding) ? [] : Array(Math.ceil(Math.sqrt(family.length))).fill(family);
  });
  const device = await startDevice({ target, jobs: 1, tracksLanes: true, ...options });
  const queues = new Queues(device);
  const buffer = allocateBlock(device.memory, 4096, 'device', 'data');
  // Keeps the queue and the code, which a kernel may write as on hardware, out of reach of offsets from the buffer.
  device.memory.setAside(2 ** 28);
  const tally = {};
  try {
    for (const seed of seeds) {
      const random = seededRandom(seed);
      const stream = Array.from({ length: INSTRUCTIONS }, () => randomInstruction(random, target, waveSize, families));
      const image = Buffer.concat([descriptorOf(waveSize), u32(...stream.flatMap(({ words }) => words))]);
      const code = allocateBlock(device.memory, image.length, 'code', 'code');
      const text = { start: code.address + ENTRY, end: code.address + image.length };
      const starts = [text.start];
      for (const { words } of stream) starts.push(starts.at(-1) + 4 * words.length);
      const queue = queues.create(64, 0, 0);
      code.bytes.set(image);
      device.addCode(text);
      try {
        const [wave] = await launch(device, queue, code, waveSize);
        fillRegisters(random, wave, buffer);
        const others = othersOf(device, wave);
        const before = others();
        await runOn(device, wave, starts.slice(0, -1), tally);
        for (const [name, bytes] of Object.entries(others())) {
          if (!bytes.equals(before[name])) throw new Error(`${name} changed`);
        }
      } catch (cause) {
        const listing = stream.map((instruction) => `  ${instruction.text}`).join('\n');
        throw new Error(`${target.name} wave${waveSize}, seed ${seed}: ${cause.message}\n${listing}`, { cause });
      }
      queues.destroy(queue.address);
      device.removeCode(text);
      device.memory.free(code.address);
    }
    const everywhere = { start: ARENA_ADDRESS + HOST_VISIBLE.start + 4096, end: ARENA_ADDRESS + HOST_VISIBLE.end };
    const stray = device.memory
      .touchedParts(everywhere)
      .find(({ start, end }) => !device.memory.view(start, end - start));
    if (stray) throw new Error(`${target.name}: unmapped memory at 0x${stray.start.toString(16)} was touched`);
    return { ...tally, instructions: device.statistics().instructions };
  } finally {
    await device.close();
  }
}

/** The commands generate different code. */
export const VARIANTS = { run: { tracksLanes: false }, debug: { seed: 1 }, check: checkedSettings({}, KINDS) };
