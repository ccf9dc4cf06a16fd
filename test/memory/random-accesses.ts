// Seeded memory instructions, with what a byte-by-byte reading of the ISA manuals says that they do.
import { type Case, check } from '../instructions/case.ts';
import type { Machine } from '../instructions/kernel.ts';
import type { Random } from '../support/random.ts';

interface Operation {
  readonly kind: 'load' | 'store' | 'atomic';
  /** What follows `buffer_` or `global_` in its name. */
  readonly name: string;
  readonly bytes: number;
  readonly signed?: boolean;
  /** The bit at which a d16 instruction's half of the register begins. */
  readonly half?: number;
}

const WORDS = [1, 2, 3, 4].map((words) => ({ size: words === 1 ? 'dword' : `dwordx${words}`, bytes: 4 * words }));

export const OPERATIONS: readonly Operation[] = [
  ...WORDS.flatMap(({ size, bytes }) => [
    { kind: 'load', name: `load_${size}`, bytes } as const,
    { kind: 'store', name: `store_${size}`, bytes } as const,
  ]),
  { kind: 'load', name: 'load_ubyte', bytes: 1 },
  { kind: 'load', name: 'load_sbyte', bytes: 1, signed: true },
  { kind: 'load', name: 'load_ushort', bytes: 2 },
  { kind: 'load', name: 'load_sshort', bytes: 2, signed: true },
  { kind: 'load', name: 'load_short_d16', bytes: 2, half: 0 },
  { kind: 'load', name: 'load_sbyte_d16_hi', bytes: 1, signed: true, half: 16 },
  { kind: 'store', name: 'store_byte', bytes: 1 },
  { kind: 'store', name: 'store_short', bytes: 2 },
  { kind: 'store', name: 'store_short_d16_hi', bytes: 2, half: 16 },
  { kind: 'atomic', name: 'atomic_add', bytes: 4 },
  { kind: 'atomic', name: 'atomic_add_x2', bytes: 8 },
];

/** Where a lane goes, and how many of its bytes are in range. An inactive lane has none. */
type Place = { readonly address: number; readonly bytes: number } | undefined;

const lanesOf = <T>({ waveSize }: Machine, value: (lane: number) => T) =>
  Array.from({ length: waveSize }, (_, lane) => value(lane));
const byLane = (values: readonly unknown[]) => (lane: number) => values[lane] as number;
const registers = (first: number, bytes: number) => (bytes <= 4 ? `v${first}` : `v[${first}:${first + bytes / 4 - 1}]`);

function randomMask(random: Random, machine: Machine): boolean[] {
  const [count, run] = [random.below(machine.waveSize + 1), random.pick([2, 4, 8, 16])];
  const masks = [
    () => true,
    () => true,
    () => true,
    (lane) => lane < count,
    (lane) => lane >= count,
    (lane) => lane === count,
    (lane) => lane % run < run / 2,
    () => random.chance(0.7),
  ];
  return lanesOf(machine, random.pick(masks));
}

/** The offsets of elements of `bytes` that lie within `room`, in the patterns that have paths of their own. */
function randomOffsets(random: Random, machine: Machine, bytes: number, room: number): number[] {
  const slots = Math.floor(room / bytes);
  const [start, run, odd] = [random.below(4), random.pick([2, 4, 8, 16]), random.below(machine.waveSize)];
  const patterns = [
    (lane) => lane,
    (lane) => lane,
    () => 0,
    () => odd,
    (lane) => 2 * lane,
    (lane) => machine.waveSize - lane,
    (lane) => Math.floor(lane / run),
    (lane) => lane % run,
    (lane) => (lane % run) + Math.floor(lane / run) * (run + 1),
    (lane) => (lane === odd ? lane + 1 : lane),
    (lane) => lane ^ 1,
    () => random.below(slots),
  ];
  const step = 1 + random.below(6);
  if (bytes < 4 && step * (machine.waveSize + 4) < room && random.chance(0.4))
    return lanesOf(machine, (lane) => start + lane * step);
  const slotOf = random.pick(patterns);
  const first = random.chance(0.5) ? 0 : start;
  return lanesOf(machine, (lane) => ((first + slotOf(lane)) % slots) * bytes);
}

/** Carries the operation out on `memory`, lane after lane, and returns the four data registers of each. */
function carryOut({ kind, bytes, signed, half }: Operation, memory: Buffer, places: Place[], data: number[][]) {
  return places.map((place, lane) => {
    if (!place) return data[lane];
    const words = Buffer.from(Uint32Array.from(data[lane]).buffer);
    const found = Buffer.alloc(bytes);
    if (place.bytes > 0) memory.copy(found, 0, place.address, place.address + place.bytes);
    if (kind === 'atomic') {
      const sum = Buffer.alloc(8);
      sum.writeBigUint64LE(BigInt.asUintN(64, Buffer.concat([found], 8).readBigUint64LE() + words.readBigUint64LE()));
      if (place.bytes > 0) sum.copy(memory, place.address, 0, bytes);
    }
    const first = (half ?? 0) / 8;
    if (kind === 'store') {
      if (place.bytes > 0) words.copy(memory, place.address, first, first + place.bytes);
    } else if (bytes >= 4) {
      found.copy(words);
    } else {
      const widened = Buffer.alloc(4, signed && found[bytes - 1] >= 0x80 ? 0xff : 0);
      found.copy(widened);
      widened.copy(words, first, 0, half === undefined ? 4 : 2);
    }
    return [0, 4, 8, 12].map((at) => words.readUint32LE(at));
  });
}

const cellsOf = (machine: Machine, memory: Buffer) =>
  byLane(lanesOf(machine, (lane) => [0, 4, 8, 12].map((at) => memory.readUint32LE(16 * lane + at))));

const randomMemory = (random: Random, { waveSize }: Machine) =>
  Buffer.from(Uint32Array.from({ length: 4 * waveSize }, random.word).buffer);

const randomData = (random: Random, machine: Machine) => lanesOf(machine, () => [0, 1, 2, 3].map(random.word));

/** One access through a descriptor. Some of its lanes are masked as Triton does it, and some run off the end. */
export function bufferCase(random: Random, machine: Machine, operation: Operation): Case {
  const { kind, bytes, name } = operation;
  const unit = bytes === 12 ? 4 : bytes;
  const hasModes = !machine.target.startsWith('gfx9');
  const [indexed, offen] = [random.chance(0.25), random.chance(0.9)];
  const mode = hasModes ? random.pick([0, 1, 2, 3, 3, 3]) : 0;
  const stride = random.pick(indexed || (hasModes && mode === 0) ? [0, 16, 32, 64] : [0, 0, 16]);
  const [scalarOffset, immediate] = [0, 1].map(() => unit * random.pick([0, 0, 1, 2]));
  const checksIndex = hasModes ? mode < 2 : indexed && stride !== 0;
  const checksOffset = hasModes ? mode === 0 || mode === 3 : !checksIndex;
  const room = 16 * machine.waveSize - scalarOffset - immediate - (indexed ? 3 * stride : 0);
  const records = random.pick(
    checksIndex ? [0, 2, 3, 4] : [0, 0x7fff_fffe, 0x7fff_fffe, random.below(room), 4 * random.below(room / 4)],
  );
  const indices = lanesOf(machine, () =>
    !indexed ? 0 : checksIndex && random.chance(0.1) ? -1 >>> 0 : random.below(4),
  );
  const unmasked = checksOffset ? randomMask(random, machine) : lanesOf(machine, () => true);
  // An offset below zero comes back into range with the immediate one.
  const shift = random.chance(0.2) ? immediate : 0;
  const offsets = randomOffsets(random, machine, bytes, room).map((offset, lane) =>
    !offen ? 0 : unmasked[lane] ? (offset - shift) >>> 0 : 2 ** 31,
  );

  const isInRange = (index: number, end: number): boolean => {
    if (checksIndex && index >= records) return false;
    if (!hasModes) return checksIndex || end <= records;
    return [end <= stride, true, records !== 0, end <= records - scalarOffset][mode];
  };
  const exec = randomMask(random, machine);
  const piece = kind === 'atomic' ? bytes : Math.min(bytes, 4);
  const places = lanesOf(machine, (lane) => {
    const offset = (offsets[lane] + immediate) >>> 0;
    let inRange = 0;
    while (inRange < bytes && isInRange(indices[lane], offset + inRange + piece)) inRange += piece;
    return exec[lane] ? { address: scalarOffset + indices[lane] * stride + offset, bytes: inRange } : undefined;
  });

  // A load may overwrite its own address.
  const aliases = kind === 'load' && random.chance(0.3);
  const address = lanesOf(machine, (lane) => (indexed ? [indices[lane], offsets[lane]] : [offsets[lane], 0]));
  const data = randomData(random, machine).map((words, lane) => (aliases ? [...address[lane], 5, 6] : words));
  const before = randomMemory(random, machine);
  const after = Buffer.from(before);
  const results = carryOut(operation, after, places, data);
  const vaddr = indexed || offen ? registers(aliases ? 4 : 2, indexed && offen ? 8 : 4) : 'off';
  const flags = [indexed && 'idxen', offen && 'offen', `offset:${immediate}`, kind === 'atomic' && 'RETURN'];
  const text = [
    `s_mov_b32 s8, s24; s_or_b32 s9, s25, ${stride << 16}; s_mov_b32 s10, ${records}`,
    `s_mov_b32 s11, ${(mode << 28) | (0x0101_6000 * Number(hasModes)) | (0x2_7000 * Number(!hasModes))}`,
    `buffer_${name} ${registers(4, bytes)}, ${vaddr}, s[8:11], s4 ${flags.filter(Boolean).join(' ')}`,
  ].join('; ');
  return check(
    text,
    { global: cellsOf(machine, before), s4: scalarOffset, v2: byLane(address), v4: byLane(data), exec: byLane(exec) },
    { global: cellsOf(machine, after), v4: byLane(results) },
  );
}

const LDS_NAMES = {
  load_ubyte: 'read_u8',
  load_sbyte: 'read_i8',
  load_ushort: 'read_u16',
  load_sshort: 'read_i16',
  load_short_d16: 'read_u16_d16',
  load_sbyte_d16_hi: 'read_i8_d16_hi',
  store_short_d16_hi: 'write_b16_d16_hi',
};

/** The text of an access to `v[4:7]` through the offset in `v2`, or the address in `v[2:3]`. */
function textOf(form: Form, { kind, name, bytes }: Operation, immediate: number): string {
  const data = registers(4, bytes);
  const { unit, address, base = '' } = form;
  const returns = kind === 'atomic' && unit !== 'ds' ? ' RETURN' : '';
  const operands = [kind !== 'store' && data, address, kind !== 'load' && data, base].filter(Boolean).join(', ');
  const verb = { load: 'read_b', store: 'write_b', atomic: 'add_rtn_u' }[kind];
  const mnemonic = unit === 'ds' ? (LDS_NAMES[name] ?? verb + 8 * bytes) : name;
  return `${unit}_${mnemonic} ${operands} offset:${immediate}${returns}`;
}

interface Form {
  readonly memory: 'global' | 'lds' | 'scratch';
  readonly unit: string;
  readonly address: string;
  readonly base?: string;
  /** This turns the offset in `v2` into an address. */
  readonly prepare?: string;
}

const TO_GLOBAL = 'v_add3_u32 v2, s24, v2, 0; v_mov_b32 v3, s25';
const toAperture = (name: string) => `s_mov_b64 s[8:9], src_${name}_base; v_mov_b32 v3, s9`;

export const FORMS: readonly Form[] = [
  { memory: 'global', unit: 'global', address: 'v2', base: 's[24:25]' },
  { memory: 'global', unit: 'global', address: 'v[2:3]', base: 'off', prepare: TO_GLOBAL },
  { memory: 'global', unit: 'flat', address: 'v[2:3]', prepare: TO_GLOBAL },
  { memory: 'lds', unit: 'ds', address: 'v2' },
  { memory: 'lds', unit: 'flat', address: 'v[2:3]', prepare: toAperture('shared') },
  { memory: 'scratch', unit: 'scratch', address: 'v2', base: 'off' },
  { memory: 'scratch', unit: 'flat', address: 'v[2:3]', prepare: toAperture('private') },
];

/** Two accesses through one register, which may change between them, as may exec. */
export function plainCase(random: Random, machine: Machine, form: Form, first: Operation): Case {
  const isPrivate = form.memory === 'scratch';
  const possible = OPERATIONS.filter(({ kind }) => !isPrivate || kind !== 'atomic');
  const operations = [possible.includes(first) ? first : random.pick(possible), random.pick(possible)];
  const widest = Math.max(...operations.map(({ bytes }) => bytes));
  const isAligned = isPrivate || operations.some(({ kind }) => kind === 'atomic');
  const element = isAligned ? 2 ** Math.ceil(Math.log2(widest)) : operations[0].bytes;
  const room = isPrivate ? 16 : 16 * machine.waveSize - 48;
  // In LDS and scratch, an offset below zero comes back into range with the immediate one.
  const shift = ['ds', 'scratch'].includes(form.unit) ? random.pick([0, 0, 8, 256]) : 0;
  const immediates = operations.map(() => (isPrivate ? 0 : Math.min(element, 16) * random.below(2)));
  const change = random.pick(['nothing', 'nothing', 'offsets', 'exec']);
  const masks = [randomMask(random, machine)];
  masks.push(change === 'exec' ? randomMask(random, machine) : masks[0]);
  // An inactive lane's offset may be anything.
  const junk = random.chance(0.5);
  const newOffsets = () =>
    randomOffsets(random, machine, element, room).map((offset, lane) =>
      junk && !masks[0][lane] && !masks[1][lane] ? random.word() : offset,
    );
  const offsets = [newOffsets()];
  offsets.push(change === 'offsets' ? newOffsets() : offsets[0]);

  const data = randomData(random, machine);
  const before = randomMemory(random, machine);
  const after = Buffer.from(before);
  const results = operations.reduce((words, operation, turn) => {
    const placeOf = (lane) => ({
      address: offsets[turn][lane] + immediates[turn] + (isPrivate ? 16 * lane : 0),
      bytes: operation.bytes,
    });
    return carryOut(
      operation,
      after,
      lanesOf(machine, (lane) => (masks[turn][lane] ? placeOf(lane) : undefined)),
      words,
    );
  }, data);

  const execName = machine.waveSize === 64 ? 's_mov_b64 exec' : 's_mov_b32 exec_lo';
  const savedMask = (first: number) => (machine.waveSize === 64 ? `s[${first}:${first + 1}]` : `s${first}`);
  const bitsOf = (mask: boolean[]) => mask.reduce((bits, on, lane) => bits | (BigInt(on) << BigInt(lane)), 0n);
  const between = { offsets: ['v_mov_b32 v2, v1', form.prepare], exec: [`${execName}, ${savedMask(6)}`] }[change] ?? [];
  const [one, other] = operations.map((operation, turn) => textOf(form, operation, immediates[turn] + shift));
  const text = [form.prepare, `${execName}, ${savedMask(4)}`, one, ...between, other].filter(Boolean).join('; ');
  const [v2, v1] = offsets.map((row) => byLane(row.map((offset) => offset - shift)));
  const given = { s4: masks.map(bitsOf), v1, v2, v4: byLane(data) };
  return check(
    text,
    { [form.memory]: cellsOf(machine, before), ...given },
    { [form.memory]: cellsOf(machine, after), v4: byLane(results) },
  );
}
