// The kinds of access that must stay off the slow path, and that the benchmark times.

export interface AccessKind {
  readonly title: string;
  /**
   * `v1` has the lane's offset. The pairs from `v2`, `v4` and `v6` have it as an address in global memory, in LDS and in
   * scratch. `s[4:5]` points to the global buffer, `s[8:11]` describes it, and `s[12:15]` describes it as records.
   */
  readonly text: string;
  /** How many words each lane moves. */
  readonly words: number;
  readonly offsetOf: (lane: number) => number;
  readonly isActive: (lane: number) => boolean;
}

const scrambled = (lane: number): number => Math.imul(lane + 1, 0x9e37_79b1) >>> 24;

/** Each gives the number of the element that a lane goes to. */
const PATTERNS = {
  consecutive: (lane) => lane,
  uniform: () => 0,
  strided: (lane) => 3 * lane,
  tile: (lane) => (lane & 7) + 24 * (lane >> 3),
  repeated: (lane) => lane >> 4,
  gather: scrambled,
} satisfies Record<string, (lane: number) => number>;

const MASKS = {
  '': () => true,
  'first 21 lanes': (lane) => lane < 21,
  'all lanes but one': (lane) => lane !== 0,
  'random lanes': (lane) => scrambled(lane) % 3 !== 0,
  'one lane': (lane) => lane === 0,
} satisfies Record<string, (lane: number) => boolean>;

type Shape = readonly [pattern: keyof typeof PATTERNS, mask?: keyof typeof MASKS];

const PLAIN: Shape[] = [['consecutive'], ['gather']];
const USUAL: Shape[] = [...PLAIN, ['uniform'], ['consecutive', 'first 21 lanes']];
const EVERY: Shape[] = [
  ...USUAL,
  ['strided'],
  ['tile'],
  ['repeated'],
  ['consecutive', 'all lanes but one'],
  ['gather', 'random lanes'],
  ['uniform', 'one lane'],
];

function kinds(text: string, bytes: number, shapes: readonly Shape[], note = '', places = 1): AccessKind[] {
  return shapes.map(([pattern, mask = '']) => ({
    title: [text.split(' ')[0], note, pattern, mask].filter(Boolean).join(', '),
    text,
    words: places * Math.ceil(bytes / 4),
    offsetOf: (lane) => PATTERNS[pattern](lane) * bytes,
    isActive: MASKS[mask],
  }));
}

/** The lanes that are off by `mask` stay on, and get an offset that is out of range, as Triton gives them. */
function outOfRange(text: string, bytes: number, mask: keyof typeof MASKS): AccessKind {
  const [kind] = kinds(text, bytes, [['consecutive']], `${mask} in range`);
  return { ...kind, offsetOf: (lane) => (MASKS[mask](lane) ? lane * bytes : 2 ** 31) };
}

function belowZero(text: string): AccessKind {
  const [kind] = kinds(text, 4, [['gather']], 'some offsets below zero');
  return { ...kind, offsetOf: (lane) => 4 * (lane % 5) - 8 };
}

const WIDTHS = [
  { bytes: 1, load: 'ubyte', store: 'byte', read: 'u8', write: 'b8', data: 'v8', shapes: USUAL },
  { bytes: 2, load: 'ushort', store: 'short', read: 'u16', write: 'b16', data: 'v8', shapes: USUAL },
  { bytes: 4, load: 'dword', store: 'dword', read: 'b32', write: 'b32', data: 'v8', shapes: EVERY },
  { bytes: 8, load: 'dwordx2', store: 'dwordx2', read: 'b64', write: 'b64', data: 'v[8:9]', shapes: USUAL },
  { bytes: 12, load: 'dwordx3', store: 'dwordx3', read: 'b96', write: 'b96', data: 'v[8:10]', shapes: PLAIN },
  { bytes: 16, load: 'dwordx4', store: 'dwordx4', read: 'b128', write: 'b128', data: 'v[8:11]', shapes: USUAL },
];

const BY_WIDTH = WIDTHS.flatMap(({ bytes, load, store, read, write, data, shapes }) => [
  kinds(`global_load_${load} ${data}, v[2:3], off`, bytes, shapes),
  kinds(`global_store_${store} v[2:3], ${data}, off`, bytes, shapes),
  kinds(`ds_read_${read} ${data}, v1`, bytes, shapes),
  kinds(`ds_write_${write} v1, ${data}`, bytes, shapes),
  ...(bytes % 12 === 4 || bytes === 1
    ? [
        kinds(`buffer_load_${load} ${data}, v1, s[8:11], s0 offen`, bytes, PLAIN),
        kinds(`buffer_store_${store} ${data}, v1, s[8:11], s0 offen`, bytes, PLAIN),
        [outOfRange(`buffer_load_${load} ${data}, v1, s[8:11], s0 offen`, bytes, 'first 21 lanes')],
        [outOfRange(`buffer_store_${store} ${data}, v1, s[8:11], s0 offen`, bytes, 'random lanes')],
        kinds(`scratch_load_${load} ${data}, v1, off`, bytes, [['uniform'], ['gather'], ['uniform', 'first 21 lanes']]),
        kinds(`scratch_store_${store} v1, ${data}, off`, bytes, [['uniform'], ['gather']]),
      ]
    : []),
]);

const UPDATES: Shape[] = [...PLAIN, ['uniform']];

export const ACCESS_KINDS: readonly AccessKind[] = [
  ...BY_WIDTH,
  kinds('global_load_dword v8, v1, s[4:5]', 4, PLAIN, 'scalar base'),
  kinds('global_load_short_d16_hi v8, v[2:3], off', 2, PLAIN),
  kinds('global_store_short_d16_hi v[2:3], v8, off', 2, PLAIN),
  kinds('global_load_tr_b128 v[8:11], v[2:3], off', 16, PLAIN),
  kinds('global_load_dword v8, v[2:3], off sc0 sc1', 4, [['consecutive']], 'past the caches'),
  belowZero('ds_read_b32 v8, v1 offset:64'),
  belowZero('scratch_load_dword v8, v1, off offset:64'),
  kinds('flat_load_dword v8, v[2:3]', 4, PLAIN, 'global'),
  kinds('flat_load_dword v8, v[4:5]', 4, PLAIN, 'LDS'),
  kinds('flat_load_dword v8, v[6:7]', 4, [['uniform'], ['gather']], 'scratch'),
  kinds('flat_store_dwordx2 v[6:7], v[8:9]', 8, [['uniform'], ['gather']], 'scratch'),
  kinds('buffer_load_dword v8, v1, s[12:15], s0 idxen', 1, PLAIN, 'indexed'),
  kinds('buffer_load_dword v1, s[8:11], s0 offen lds', 4, PLAIN, 'to LDS', 2),
  kinds('global_load_lds_dword v[2:3], off', 4, PLAIN, '', 2),
  kinds('ds_read_u16_d16_hi v8, v1', 2, PLAIN),
  kinds('ds_read2_b32 v[8:9], v1 offset1:1', 4, [...PLAIN, ['tile'], ['repeated']], '', 2),
  kinds('ds_read2st64_b64 v[8:11], v1 offset1:1', 8, PLAIN, '', 2),
  kinds('ds_write2_b32 v1, v8, v9 offset1:64', 4, PLAIN, '', 2),
  kinds('ds_write2st64_b64 v1, v[8:9], v[10:11] offset1:4', 8, PLAIN, '', 2),
  kinds('ds_read_b64_tr_b16 v[8:9], v1', 8, PLAIN),
  kinds('ds_read_b64_tr_b8 v[8:9], v1', 8, PLAIN),
  kinds('global_atomic_add v[2:3], v8, off', 4, [...UPDATES, ['uniform', 'one lane']]),
  kinds('global_atomic_umax v[2:3], v8, off', 4, UPDATES),
  kinds('global_atomic_add_f32 v[2:3], v8, off', 4, UPDATES),
  kinds('global_atomic_add_x2 v[2:3], v[8:9], off', 8, PLAIN),
  kinds('global_atomic_cmpswap v[2:3], v[8:9], off', 4, UPDATES),
  kinds('global_atomic_pk_add_bf16 v[2:3], v8, off', 4, PLAIN),
  kinds('buffer_atomic_add v8, v1, s[8:11], s0 offen', 4, PLAIN),
  kinds('ds_add_u32 v1, v8', 4, UPDATES),
  kinds('ds_add_rtn_f32 v9, v1, v8', 4, UPDATES),
  kinds('ds_bpermute_b32 v8, v1, v8', 4, [['gather'], ['uniform'], ['gather', 'first 21 lanes']]),
  kinds('ds_permute_b32 v8, v1, v8', 4, [['gather']]),
  kinds('ds_swizzle_b32 v8, v8 offset:swizzle(SWAP,16)', 4, [['uniform']], 'rows'),
  kinds('ds_swizzle_b32 v8, v8 offset:swizzle(SWAP,1)', 4, [['uniform']], 'neighbours'),
  kinds('s_load_dwordx4 s[24:27], s[4:5], 0', 4, [['uniform']]),
  kinds('s_buffer_load_dwordx4 s[24:27], s[8:11], 0', 4, [['uniform']]),
].flat();
