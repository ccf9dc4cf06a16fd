// Writes kernels from a seed, in which variables are set and set again in loops, branches and calls.
// Arithmetic is unsigned or masked, and floats decide nothing, so the CPU and the GPU take the same paths.
import { seededRandom } from '../support/random.ts';

const TYPES = ['int', 'int', 'int', 'unsigned', 'unsigned', 'float', 'float', 'unsigned long', 'double', 'Pair'];
const isReal = (type) => type === 'float' || type === 'double';

class Writer {
  lines = ['struct Pair { unsigned key; float weight; };'];
  helpers = [];
  names = 0;

  constructor(seed) {
    this.random = seededRandom(seed);
  }

  /** The numbers in scope, members and elements included. */
  numbers(scope, real, writable) {
    const all = scope.flatMap((variable) => {
      const { name, type } = variable;
      if (type === 'array')
        return [{ name: `${name}[${this.random.chance(0.5) ? this.random.below(4) : 't & 3'}]`, type: 'unsigned' }];
      if (type === 'Pair')
        return [
          { name: `${name}.key`, type: 'unsigned' },
          { name: `${name}.weight`, type: 'float' },
        ];
      return type === 'pointer' || (writable && variable.isFixed) ? [] : [variable];
    });
    return all.filter(({ type }) => real === undefined || isReal(type) === real);
  }

  integer(scope, depth) {
    const { below, chance, pick } = this.random;
    if (depth === 0) {
      const pointers = scope.filter(({ type }) => type === 'pointer');
      if (pointers.length > 0 && chance(0.3)) return `(unsigned)*${pick(pointers).name}`;
      if (chance(0.15)) return `${below(30) + 1}u`;
      const { name, type } = pick(this.numbers(scope, false).slice(-6));
      return type === 'int' ? `(unsigned)${name}` : name;
    }
    const [a, b] = [this.integer(scope, below(depth)), this.integer(scope, below(depth))];
    return pick([
      `(${a} + ${b})`,
      `(${a} - ${b})`,
      `(${a} * ${b})`,
      `(${a} ^ ${b})`,
      `(${a} + ${below(9) + 1})`,
      `(${a} >> ${below(4) + 1})`,
      `(${a} * ${below(9) + 2})`,
      `(${a} % ${below(9) + 2})`,
      `(unsigned)in[${a} & 127]`,
      `(unsigned)in[t + ${below(100)}]`,
      `(unsigned)in[${below(100)}]`,
      `(${a} < ${b} ? ${a} : ${b})`,
    ]);
  }

  real(scope, depth) {
    const { below, chance, pick } = this.random;
    const known = this.numbers(scope, true);
    if (depth === 0) return known.length > 0 && chance(0.7) ? pick(known).name : `x[${this.integer(scope, 0)} & 127]`;
    const [a, b] = [this.real(scope, below(depth)), this.real(scope, below(depth))];
    return pick([
      `(${a} + ${b})`,
      `(${a} * 0.5f + ${b})`,
      `(${a} + ${below(9)}.5f)`,
      `(float)(${this.integer(scope, 0)} & 63)`,
    ]);
  }

  value(type, scope) {
    const depth = this.random.pick([0, 1, 1, 1, 2]);
    if (type === 'Pair') return `Pair{(unsigned)${this.integer(scope, depth)}, (float)${this.real(scope, depth)}}`;
    if (isReal(type)) return this.real(scope, depth);
    return type === 'int' ? `(int)(${this.integer(scope, depth)} & 1023)` : this.integer(scope, depth);
  }

  condition(scope) {
    const { below, pick } = this.random;
    const value = this.integer(scope, below(2));
    return pick([
      `${value} % 3 == ${below(3)}`,
      `${value} & ${1 << below(3)}`,
      `t < ${below(6) + 1}`,
      `n > ${below(30)}`,
    ]);
  }

  store(scope) {
    const slot = `t + ${8 * this.random.below(30)}`;
    return this.random.chance(0.3)
      ? `y[${slot}] = ${this.real(scope, 1)};`
      : `out[${slot}] = ${this.integer(scope, 1)};`;
  }

  assignment(scope) {
    const { below, pick } = this.random;
    const target = pick(this.numbers(scope, undefined, true));
    if (!target) return this.store(scope);
    const { name, type } = target;
    const value = this.value(type, scope);
    const forms = [`= ${value}`, `= ${value}`, `+= ${value}`, `+= ${value}`, `= ${below(50)}`, `+= ${below(9) + 1}`];
    if (!isReal(type)) forms.push('++', `^= ${value}`, `>>= 1`);
    return `${name} ${pick(forms)};`.replace(' ++', '++');
  }

  call(scope) {
    const { name, byReference } = this.random.pick(this.helpers);
    const target = this.random.pick(scope.filter(({ type, isFixed }) => type === 'unsigned' && !isFixed));
    if (!target) return this.assignment(scope);
    const first = byReference ? target.name : this.integer(scope, 1);
    const call = `${name}(in, x, out, y, n, t, ${first}, ${this.value('int', scope)})`;
    return byReference ? `${call};` : `${target.name} ${this.random.pick(['=', '+='])} ${call};`;
  }

  loop(scope, depth, add) {
    const { below, pick } = this.random;
    const name = `i${this.names++}`;
    const bound = pick([
      `${below(4) + 2}`,
      `n - ${below(4) + 14}`,
      `t % 3 + ${below(3)}`,
      `in[t] % 4`,
      `in[${below(50)}] % 4 + 1`,
    ]);
    const inner = [...scope, { name, type: 'int', isFixed: true }];
    const body = (known, mayContinue) =>
      this.block(known, depth + 1, below(4) + 1, mayContinue ? ['break', 'continue'] : ['break']);
    const reused = scope.filter(({ type, isFixed }) => type === 'int' && !isFixed);
    const form = below(8);
    if (form === 0 && reused.length > 0) {
      const counter = pick(reused);
      add(`for (${counter.name} = ${bound}; ${counter.name} > 0; ${counter.name} -= 1) {`);
      body(
        scope.map((each) => (each === counter ? { ...each, isFixed: true } : each)),
        true,
      );
    } else if (form === 1) {
      add(`int ${name} = ${bound};`, `while (${name} > 0) {`);
      body(inner, false);
      add(`  ${name}--;`);
    } else if (form === 2) {
      add(`int ${name} = 0;`, 'do {');
      body(inner, false);
      add(`  ${name} += 1;`, `} while (${name} < ${bound});`);
      return;
    } else if (form === 3) {
      add(`for (const int *${name} = in + t; ${name} < in + t + (${bound}); ++${name}) {`);
      body([...scope, { name, type: 'pointer' }], true);
    } else {
      if (this.random.chance(0.15)) add(`#pragma unroll ${pick([1, 2, 4])}`);
      add(
        form === 4
          ? `for (int ${name} = t; ${name} < n; ${name} += 8) {`
          : `for (int ${name} = 0; ${name} < ${bound}; ${name}++) {`,
      );
      body(inner, true);
    }
    add('}');
  }

  block(outer, depth, length, exits = []) {
    const { below, chance, pick } = this.random;
    const scope = [...outer];
    const add = (...lines) => this.lines.push(...lines.map((line) => '  '.repeat(depth) + line));
    for (let count = 0; count < length; count++) {
      const choice = below(depth < 3 ? 20 : 15);
      if (choice < 5 || (depth === 1 && count < 2)) {
        const variable = { name: `v${this.names++}`, type: pick(TYPES) };
        if (depth === 1 && chance(0.08)) {
          variable.type = 'array';
          add(`unsigned ${variable.name}[4] = {(unsigned)${this.integer(scope, 1)}, 2, 3};`);
        } else add(`${variable.type} ${variable.name} = ${this.value(variable.type, scope)};`);
        scope.push(variable);
      } else if (choice < 10) add(this.assignment(scope));
      else if (choice < 12) add(this.store(scope));
      else if (choice < 14) add(this.helpers.length > 0 ? this.call(scope) : this.assignment(scope));
      else if (choice < 15)
        add(...(exits.length > 0 ? [`if (${this.condition(scope)})`, `  ${pick(exits)};`] : [this.store(scope)]));
      else if (choice < 17) {
        add(`if (${this.condition(scope)}) {`);
        this.block(scope, depth + 1, below(3) + 1, exits);
        if (chance(0.5)) {
          add('} else {');
          this.block(scope, depth + 1, below(3) + 1, exits);
        }
        add('}');
      } else this.loop(scope, depth, add);
    }
    // Most variables are used, as they are in a program that somebody wrote.
    const used = this.numbers(scope.slice(outer.length), undefined).filter(() => chance(0.85));
    for (const real of [false, true]) {
      const names = used.filter(({ type }) => isReal(type) === real).map(({ name }) => name);
      if (names.length > 0)
        add(
          real
            ? `y[t + ${8 * below(30)}] += ${names.join(' + ')};`
            : `out[t + ${8 * below(30)}] ^= ${names.join(' ^ ')};`,
        );
    }
    return scope;
  }

  write(kernels) {
    const { below, chance, pick } = this.random;
    const buffers = 'const int *in, const float *x, int *out, float *y, int n';
    const fixed = ['n', 't'].map((name) => ({ name, type: 'int', isFixed: true }));
    for (let index = 0; index < 3; index++) {
      const helper = { name: `helper${index}`, byReference: chance(0.3) };
      const inlining = pick(['inline', 'inline', '__attribute__((always_inline))', '__attribute__((noinline))']);
      const first = helper.byReference ? 'unsigned &a' : 'unsigned a';
      this.lines.push(`__device__ ${inlining} unsigned ${helper.name}(${buffers}, int t, ${first}, int b) {`);
      const scope = this.block(
        [...fixed, { name: 'a', type: 'unsigned' }, { name: 'b', type: 'int' }],
        1,
        below(4) + 2,
      );
      if (helper.byReference) this.lines.push(`  a += ${this.integer(scope, 1)};`);
      this.lines.push(`  return ${this.integer(scope, 2)};`, '}');
      this.helpers.push(helper);
    }
    for (let index = 0; index < kernels; index++) {
      this.lines.push(`__global__ void kernel${index}(${buffers}) {`, '  int t = threadIdx.x;');
      this.block(fixed, 1, below(8) + 6);
      this.lines.push('}');
    }
    return `${this.lines.join('\n')}\n`;
  }
}

export function generateKernels(seed, kernels = 4) {
  return new Writer(seed).write(kernels);
}
