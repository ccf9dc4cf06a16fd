// Runs a program forwards in uneven legs, and notes the whole device at each stop. Every so often it wanders through
// the past, where each of those moments must look as it did when it was the present.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { FIRST_ACCUMULATOR, Scalar } from '../../dist/isa/registers.js';
import { Session } from '../../dist/session/session.js';
import { seededRandom } from '../support/random.ts';

/** More than the kernels use. A stack of unknown depth is given far more. */
const PRIVATE_BYTES = 2048;
/** Further up, a stack that no wave has touched holds what the checks have left there, which no replay repeats. */
const CHECKED_PRIVATE_BYTES = 1024;

const STEPS = {
  stepi: { step: 'instruction', into: true },
  nexti: { step: 'instruction' },
  step: { step: 'line', into: true },
  next: { step: 'line' },
};

const digest = (bytes) => bytes && createHash('sha1').update(bytes).digest('base64');
const wordsOf = (length, wordAt) => digest(Uint32Array.from({ length }, (_, index) => wordAt(index)));

function stateOfWave(wave, privateBytes) {
  const { size, dispatch, registerCounts } = wave;
  const rows = (first, count) => wordsOf(count * size, (at) => wave.vector(first + Math.floor(at / size), at % size));
  return {
    pc: wave.pc,
    atBarrier: wave.atBarrier,
    calls: wave.calls(),
    scalars: wordsOf(Scalar.trapStatus + 1, (index) => wave.scalar(index)),
    vectors: rows(0, registerCounts.vector),
    accumulators: rows(FIRST_ACCUMULATOR, registerCounts.accumulator),
    parked: wordsOf(size, (lane) => wave.switchedOffAt(lane)?.pc ?? 0),
    local: digest(wave.read('local', 0, dispatch.localBytes, 0)),
    scratch: digest(wave.read('private_wave', 0, Math.min(dispatch.privateBytes, privateBytes) * size, 0)),
  };
}

function stateOf({ device, launch }) {
  const privateBytes = launch?.checking ? CHECKED_PRIVATE_BYTES : PRIVATE_BYTES;
  const { memory } = device;
  const start = (address, size) => memory.view(address, Math.min(size, 1 << 20));
  const buffers = memory.inventory().allocations.filter(({ kind }) => kind === 'device' || kind === 'code');
  return Object.fromEntries([
    ...device.waves().map((wave) => [`wave ${wave.id}`, stateOfWave(wave, privateBytes)]),
    ...buffers.map(({ address, size }) => [`memory ${address.toString(16)}`, digest(start(address, size))]),
  ]);
}

class Walker {
  /** By the number of instructions that the device had run. */
  readonly moments = new Map();
  readonly compared = { reverse: 0, forward: 0, jump: 0 };
  output = '';
  findings;
  private stopped;

  constructor(readonly session) {
    session.events
      .on('stopped', (stop) => this.stopped(stop))
      .on('exited', (exit) => this.stopped(exit))
      .on('notice', (notice) => {
        if (notice.kind === 'output') this.output += notice.text;
        else if (notice.kind === 'warning') this.stopped(Promise.reject(new Error(notice.message)));
      });
  }

  go(start) {
    return new Promise((resolve, reject) => {
      this.stopped = resolve;
      start().catch(reject);
    });
  }

  get focus() {
    return this.session.threads.selection;
  }

  resume(resume) {
    return this.go(() => this.session.control.resume(this.focus, resume));
  }

  goTo(destination) {
    return this.go(() => this.session.control.goTo(this.focus, destination));
  }

  get now() {
    const { device, inPast } = this.focus.inferior;
    return device.statistics().instructions - (inPast ? this.session.timeTravel.status().instructionsBack : 0);
  }

  /** It ends at a breakpoint, which no move from the past gets beyond. Returns whether the program is still there. */
  async advance(legs, random) {
    const { session } = this;
    for (let left = legs; left > 0; left--) {
      const isStep = left > 1 && this.focus.thread.state === 'stopped' && random.chance(0.8);
      const stop = await this.resume(isStep ? { ...STEPS.stepi, count: 1 + random.below(3) } : {});
      if (stop.kind === 'exited') return false;
      if (stop.reason.kind === 'wave-exited') continue;
      this.moments.set(this.now, stateOf(this.focus.inferior));
      // A bookmark ends an epoch, and most moments should lie within one.
      if (random.chance(0.08) && session.settings.recording) session.timeTravel.addBookmark(this.focus);
    }
    return true;
  }

  async wander(moves, random) {
    const { inferior } = this.focus;
    const bookmarks = this.session.timeTravel.bookmarks.all;
    const present = this.now;
    for (let count = 0; count < moves; count++) {
      const kind = random.pick(['continue', 'continue', 'stepi', 'stepi', 'stepi', 'nexti', 'next', 'step', 'jump']);
      const onWave = this.focus.thread?.kind === 'wave' && this.focus.thread.state === 'stopped';
      const reverse = !inferior.inPast || random.chance(0.5);
      const bookmark = kind === 'jump' && bookmarks.length > 0 && random.pick(bookmarks);
      const from = inferior.inPast ? this.now : Number.POSITIVE_INFINITY;
      if (bookmark) await this.goTo({ kind: 'bookmark', name: String(bookmark.number) });
      else if (kind === 'jump' || kind === 'continue' || !onWave) await this.resume({ reverse });
      else await this.resume({ ...STEPS[kind], reverse });
      assert.ok(bookmark || (reverse ? this.now <= from : this.now >= from), `${kind} went the wrong way`);
      assert.ok(this.now <= present, `${kind} passed the breakpoint at the present`);
      const expected = this.moments.get(this.now);
      if (!expected) continue;
      assert.deepEqual(stateOf(this.focus.inferior), expected, `after ${this.now} instructions, by ${kind}`);
      this.compared[bookmark ? 'jump' : reverse ? 'reverse' : 'forward']++;
    }
  }
}

/** Returns what the program printed, how many moments were compared after each kind of move, and the findings. */
export async function walk(program, plan) {
  const { seed, schedule, breakpoints, args = '', legs, rounds, records = true, check = false } = plan;
  const session = new Session({ seed: schedule, jobs: 1, tracksLanes: true });
  const walker = new Walker(session);
  const [forwards, moves] = [seededRandom(seed), seededRandom(~seed)];
  try {
    const { inferior } = walker.focus;
    await session.launcher.load(inferior, program);
    inferior.settings.args = args;
    Object.assign(session.settings, {
      check,
      schedulerLocking: 'off',
      streams: ['/dev/null', '/dev/null', '/dev/null'],
    });
    if (records) session.timeTravel.start(inferior);
    for (const location of breakpoints)
      await session.breakpoints.create(session.contexts.at(walker.focus), { location });
    await walker.go(() => session.launcher.run(inferior));
    for (let round = 0; round < rounds && (await walker.advance(legs, forwards)); round++) {
      if (!records) continue;
      await walker.wander(40, moves);
      await walker.goTo({ kind: 'end' });
    }
    for (const breakpoint of session.list.all) await session.breakpoints.remove(breakpoint);
    session.settings.check = false;
    if (inferior.live) await walker.resume({});
    walker.findings = session.lifecycle.checksOf(inferior)?.findings;
    return walker;
  } finally {
    await session.lifecycle.close();
  }
}
