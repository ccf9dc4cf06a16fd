// Writes a HIP source from a seed: records of every shape, a function that returns each, and one that takes several.
import { seededRandom } from '../support/random.ts';

const PRELUDE = `#define CALLED __attribute__((device, noinline, used))
#define DEVICE __attribute__((device))
template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));
struct Tag {};
struct Other {};
struct Tagged { Tag tag; };
enum Kind : short {};
`;

const INTEGERS = {
  'signed char': 8,
  'unsigned char': 8,
  short: 16,
  'unsigned short': 16,
  int: 32,
  unsigned: 32,
  long: 64,
};
const FLOATS = ['_Float16', 'float', 'double'];
const EMPTY = ['Tag', 'Other', 'Tagged'];

/** Each makes a record other than plain old data, in some releases of clang or in all. */
const SPECIAL_MEMBERS = [
  (name) => `DEVICE ${name}() {}`,
  (name) => `${name}() = default;`,
  (name) => `${name}() = default; template <class T> DEVICE ${name}(T, T) {}`,
  (name) => `${name} &operator=(const ${name} &) = default;`,
  (name) => `DEVICE void operator=(const ${name} &) {}`,
  () => 'DEVICE void operator=(int) {}',
  (name) => `DEVICE ~${name}() {}`,
];

/** A part has `leaves`: the path to each scalar in it, with a value that the scalar can hold. */
class Writer {
  records = [];

  constructor(seed) {
    this.random = seededRandom(seed);
  }

  integer(type, bits = INTEGERS[type]) {
    const magnitude = BigInt.asUintN(bits - 1, (BigInt(this.random.word()) << 32n) | BigInt(this.random.word())) | 1n;
    return `${type.startsWith('unsigned') || this.random.chance(0.5) ? '' : '-'}${magnitude}`;
  }

  number(type) {
    return type in INTEGERS ? this.integer(type) : `${1 + this.random.below(200)}.25`;
  }

  /** A type, and a function that draws its leaves. */
  type() {
    const { random } = this;
    const scalar = random.pick([...Object.keys(INTEGERS), ...FLOATS]);
    const single = (name, value) => ({ name, leaves: () => [['', value()]] });
    const small = this.records.filter((record) => record.leaves().length <= 5);
    const choice = random.below(20);
    if (choice < 3) return { name: random.pick(EMPTY), leaves: () => [], isEmpty: true };
    if (choice < 7 && small.length > 0) return random.pick(small);
    if (choice === 7) return single('bool', () => 'true');
    if (choice === 8) return single('Kind', () => `(Kind) ${this.integer('short')}`);
    if (choice === 9 && random.chance(0.3)) return single('__int128', () => this.integer('long'));
    if (choice !== 10) return single(scalar, () => this.number(scalar));
    const axes = [...'xyzw'.slice(0, 2 + random.below(3))];
    return {
      name: `Vector<${scalar}, ${axes.length}>`,
      leaves: () => axes.map((axis) => [`.${axis}`, this.number(scalar)]),
    };
  }

  member(name, inUnion, bitFieldChance) {
    const { random } = this;
    if (random.chance(bitFieldChance)) {
      const type = random.pick(Object.keys(INTEGERS));
      const bits = 2 + random.below(Math.min(INTEGERS[type] - 1, random.pick([7, 63])));
      return { text: `${type} ${name} : ${bits};`, leaves: () => [[`.${name}`, this.integer(type, bits)]] };
    }
    let type = this.type();
    while (inUnion && type.isRecord) type = this.type();
    const count = random.chance(0.2) ? 1 + random.below(3) : 0;
    const paths = count ? Array.from({ length: count }, (_, index) => `.${name}[${index}]`) : [`.${name}`];
    const overlaps = type.isEmpty && !count && !inUnion && random.chance(0.2);
    const attribute = overlaps
      ? '[[no_unique_address]] '
      : !type.isRecord && !/Vector/.test(type.name) && random.chance(0.03)
        ? 'alignas(16) '
        : '';
    const initializer = !inUnion && random.chance(0.04) ? random.pick(['{}', ' = {}']) : '';
    return {
      text: `${attribute}${type.name} ${name}${count ? `[${count}]` : ''}${initializer};`,
      leaves: () => paths.flatMap((path) => type.leaves().map(([rest, value]) => [path + rest, value])),
    };
  }

  record() {
    const { random } = this;
    const name = `R${this.records.length}`;
    const isUnion = random.chance(0.1);
    const parents = this.records.filter((each) => !each.isUnion && each.leaves().length <= 4);
    const bases = [];
    if (!isUnion && random.chance(0.15)) bases.push({ name: random.pick(EMPTY), leaves: () => [] });
    if (!isUnion && random.chance(0.25) && parents.length > 0) bases.push(random.pick(parents));
    const bitFieldChance = random.pick([0, 0, 0.2, 0.7]);
    const members = Array.from({ length: 1 + random.below(5) }, (_, index) =>
      this.member(`${name.toLowerCase()}_${index}`, isUnion, bitFieldChance),
    );
    const special = !isUnion && random.chance(0.2) ? random.pick(SPECIAL_MEMBERS)(name) : '';
    const packed = random.chance(0.1) ? '__attribute__((packed)) ' : '';
    const inherits = bases.length > 0 ? ` : ${bases.map((base) => base.name).join(', ')}` : '';
    const body = [...members.map(({ text }) => text), special].join(' ');
    const live = isUnion ? [random.pick(members)] : [...bases, ...members];
    const text = `${isUnion ? 'union' : 'struct'} ${packed}${name}${inherits} { ${body} };`;
    this.records.push({ name, text, isUnion, isRecord: true, leaves: () => live.flatMap((part) => part.leaves()) });
  }
}

/** It does not branch, as clang 15 crashes on a long chain of `&&`. */
const holds = (variable, leaves) =>
  [...leaves.map(([path, value]) => `(${variable}${path} == ${value})`), 'true'].join(' & ');

/**
 * For each record, `holds(VARIABLE)` is a test, in C++, for the value that `make_NAME` returns. `call` passes several
 * such values to a function that makes those tests on the device.
 */
export function recordProgram(seed, count) {
  const writer = new Writer(seed);
  for (let index = 0; index < count; index++) writer.record();
  const records = writer.records.map((record) => ({ ...record, values: record.leaves() }));
  const cases = records.map(({ name, text, values }, index) => {
    const taken = [records[index], writer.random.pick(records.slice(0, index + 1)), records[index]];
    const parameters = taken.map((each, position) => `${each.name} p${position}`).join(', ');
    const tests = taken.map((each, position) => holds(`p${position}`, each.values)).join(' & ');
    const assignments = values.map(([path, value]) => `r${path} = ${value};`).join(' ');
    return {
      name,
      text,
      holds: (variable) => holds(variable, values),
      call: `take_${name}(-7, ${taken.map((each) => `make_${each.name}(42)`).join(', ')}, 9)`,
      functions: `CALLED ${name} make_${name}(int key) { ${name} r; if (key == 42) { ${assignments} } return r; }
CALLED bool take_${name}(short first, ${parameters}, int last) { return (first == -7) & ${tests} & (last == 9); }`,
    };
  });
  const calls = cases.map(({ name }) => `  make_${name}(42);`);
  const kernel = ['__attribute__((global)) void all() {', ...calls, '}\n'];
  const source = [PRELUDE, ...cases.flatMap(({ text, functions }) => [text, functions]), ...kernel].join('\n');
  return { source, cases };
}
