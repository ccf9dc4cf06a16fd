// Small random changes, of the kinds that parsers trip over.

const EDGES = [0, 1, 2, 0x7f, 0x80, 0xff, 0x7fff, 0xffff, 0x7fff_ffff, 0x8000_0000, 0xffff_fff0, 0xffff_ffff];

/** A copy with a few changes, all within one of `parts`. */
export function mutateBytes(random, original, parts = [{ offset: 0, size: original.length }]) {
  const bytes = Buffer.from(original);
  const { offset, size } = random.pick(parts);
  const part = bytes.subarray(offset, offset + size);
  // Headers come first, and a change there reaches furthest.
  const place = () => random.below(random.chance(0.15) ? Math.min(size, 64) : size);
  const changes = [
    (at) => part.writeUInt8(random.below(256), at),
    (at) => part.writeUInt8(part[at] ^ (1 << random.below(8)), at),
    (at) => part.writeUInt8((part[at] + random.below(17) - 8) & 0xff, at),
    (at) => Buffer.from(Uint32Array.of(random.pick(EDGES)).buffer).copy(part, at, 0, random.pick([1, 2, 4])),
    (at) => part.fill(random.pick([0, 0x80, 0xff]), at, Math.min(at + random.below(24), size)),
    (at, from = place()) => part.copyWithin(at, from, from + random.pick([1, 4, 8, 32])),
  ];
  for (let count = 1 + random.below(random.pick([1, 4, 16, 64])); count > 0; count--) random.pick(changes)(place());
  return bytes;
}

const ODD_WORDS = [
  ...'0 -1 2147483648 4294967296 18446744073709551615 99999999999999999999999 1e999 0x 1.5 100000000'.split(' '),
  ...'( ) [ ] { } < > " \' \\ , : :: . -> * & @ # $ $$ ? = / % - é \u{1F600} \uFEFF \0 \t \r'.split(' '),
  ...'__proto__ constructor toString sizeof void operator'.split(' '),
];

const wordsOf = (text) => text.match(/\w+|[^\w]/gsu) ?? [];

/** One of `samples`, with words changed, repeated, dropped, or taken from another. */
export function mutateText(random, samples) {
  const words = wordsOf(random.pick(samples));
  const run = (from) => {
    const start = random.below(from.length || 1);
    return from.slice(start, start + 1 + random.below(6)).join('');
  };
  const changes = [
    () => random.pick(ODD_WORDS),
    () => run(wordsOf(random.pick(samples))),
    () => random.pick(samples),
    () => '',
    () =>
      run(words)
        .slice(0, 12)
        .repeat(random.pick([2, 3, 40, 6000])),
  ];
  for (let count = 1 + random.below(3); count > 0; count--) {
    words.splice(random.below(words.length + 1), random.below(2), random.pick(changes)());
  }
  return words.join('');
}

const ODD_VALUES = [
  ...EDGES,
  -1,
  0.5,
  63,
  64,
  65,
  2 ** 53,
  1e300,
  null,
  true,
  '',
  '0x',
  'a',
  [],
  {},
  [null],
  undefined,
];

/** A copy of some JSON, with a value or two changed or dropped. */
export function mutateJson(random, original) {
  const copy = structuredClone(original);
  for (let count = 1 + random.below(2); count > 0; count--) {
    // Weighed by size, so that what lies deep is reached as often.
    const weighed = (whole) =>
      Object.keys(whole).flatMap((name) => Array(Math.ceil(JSON.stringify(whole[name] ?? 0).length / 50)).fill(name));
    let [parent, key] = [copy, random.pick(weighed(copy))];
    while (typeof parent[key] === 'object' && Object.keys(parent[key] ?? {}).length > 0 && random.chance(0.9)) {
      [parent, key] = [parent[key], random.pick(weighed(parent[key]))];
    }
    const old = parent[key];
    if (random.chance(0.4)) parent[key] = structuredClone(random.pick(ODD_VALUES));
    else if (typeof old === 'string') parent[key] = mutateText(random, [old]);
    else if (Array.isArray(old)) parent[key] = random.pick([old.toReversed(), old.slice(1), [...old, ...old]]);
    else parent[key] = random.pick([old + random.below(17) - 8, old * 2, random.pick(EDGES)]);
  }
  return copy;
}
