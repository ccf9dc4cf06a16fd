/** The comparisons in a condition that the device can make by itself. A lane that fails one fails the condition. */
import type { Type } from '../../dwarf/types.js';
import type { FilterTerm, FilterTest, LaneFilter, Wave } from '../../gpu/contract.js';
import type { Variable } from '../../source/frames/model.js';
import * as types from '../../source/values/types.js';
import { bytesOf } from '../../source/values/value.js';
import { decoder } from './compiled-numbers.js';
import type { Environment } from './environment.js';
import { evaluateNow, typeOf } from './evaluate.js';
import { isHipName, namesOuterLocal } from './names.js';
import { type Node, nodesOf } from './syntax.js';
import { AXES } from './wave-variables.js';

const WORD_BYTES = 4;

/** `root` must change nothing. The filter serves the waves whose variables lie where those of `wave` do. */
export function filterOf(root: Node, environment: Environment, wave: Wave): LaneFilter | undefined {
  const builder = new FilterBuilder(environment, wave);
  const tests = builder.tests(root);
  return tests.length > 0 ? { kernel: wave.dispatch.entryAddress, scalars: [...builder.scalars], tests } : undefined;
}

function isConstant(node: Node): boolean {
  return nodesOf(node).every(({ kind }) => ['literal', 'unary', 'arithmetic'].includes(kind));
}

class FilterBuilder {
  /** The registers that were read to locate the variables. */
  readonly scalars = new Map<number, number>();

  constructor(
    private readonly environment: Environment,
    private readonly wave: Wave,
  ) {}

  /** None at all lets every lane through. */
  tests(node: Node): FilterTest[] {
    if (node.kind !== 'logical') return [this.comparison(node) ?? []].flat();
    const parts = node.operands.map((operand) => this.tests(operand));
    if (node.operator === '&&') return parts.flat();
    return parts.every((part) => part.length > 0) ? [{ anyOf: parts }] : [];
  }

  private comparison(node: Node): FilterTest | undefined {
    if (node.kind !== 'comparison') return undefined;
    const { operator, operands } = node;
    const sides = operands.map((operand) => this.typeOf(operand));
    if (!sides.every(types.isArithmetic)) return undefined;
    const common = types.commonType(sides[0], sides[1]);
    const isReal = types.isFloat(common);
    // Of wider integers only the low words are known, and those tell only that two differ.
    if (!isReal && types.byteSize(common) > WORD_BYTES && operator !== '==') return undefined;
    const [left, right] = operands.map((operand) => (isReal ? this.real(operand) : this.integer(operand)));
    const as = isReal ? 'float' : types.isSigned(common) ? 'signed' : 'unsigned';
    return left && right && { left, operator, right, as };
  }

  private real(node: Node): FilterTerm | undefined {
    const type = this.typeOf(node);
    if (!isConstant(node))
      return types.isFloat(type) && types.byteSize(type) === WORD_BYTES ? this.stored(node) : undefined;
    const value = this.constant(node);
    if (value === undefined || Math.fround(value) !== value) return undefined;
    return { kind: 'constant', value: new Int32Array(Float32Array.of(value).buffer)[0] };
  }

  private integer(node: Node): FilterTerm | undefined {
    const type = this.typeOf(node);
    if (!types.isIntegral(type)) return undefined;
    if (isConstant(node)) {
      const value = this.constant(node);
      return value === undefined ? undefined : { kind: 'constant', value: value | 0 };
    }
    if (types.byteSize(type) < WORD_BYTES) return undefined;
    if (node.kind === 'dollar') return node.name === '_lane' ? { kind: 'lane', value: 0 } : undefined;
    if (node.kind === 'member') return this.coordinate(node.operands[0], AXES.indexOf(node.name));
    if (node.kind !== 'arithmetic') return this.stored(node);
    const { operator } = node;
    if (operator === '<<' || operator === '>>') return undefined;
    if ((operator === '/' || operator === '%') && types.byteSize(type) !== WORD_BYTES) return undefined;
    const [left, right] = node.operands.map((operand) => this.integer(operand));
    return left && right && { kind: operator, operands: [left, right], signed: types.isSigned(type) };
  }

  private coordinate(object: Node, axis: number): FilterTerm | undefined {
    if (object.kind !== 'name' || !isHipName(object, this.environment.settings.language) || axis < 0) return undefined;
    const kind = (['threadIdx', 'blockIdx', 'blockDim'] as const).find((name) => name === object.name);
    return kind && { kind, value: axis };
  }

  private stored(node: Node): FilterTerm | undefined {
    if (node.kind === 'index') return this.element(node.operands[0], node.operands[1]);
    const variable = this.variableOf(node);
    return variable && types.isArithmetic(variable.type) ? this.placeOf(variable) : undefined;
  }

  private element(array: Node, position: Node): FilterTerm | undefined {
    const variable = this.variableOf(array);
    const pointer = variable && types.asPointer(variable.type);
    if (!variable || pointer?.size !== 2 * WORD_BYTES || types.byteSize(pointer.target) !== WORD_BYTES)
      return undefined;
    if (types.byteSize(this.typeOf(position)) !== WORD_BYTES) return undefined;
    const [place, index] = [this.placeOf(variable), this.integer(position)];
    return place?.kind === 'private' && index ? { kind: 'element', pointerAt: place.value, index } : undefined;
  }

  private variableOf(node: Node): Variable | undefined {
    if (node.kind !== 'name' || node.binding?.kind !== 'variable') return undefined;
    return namesOuterLocal(node.name, this.environment) ? undefined : node.binding.variable;
  }

  /** Undefined unless the place follows from scalar registers alone, and so is the same in every lane. */
  private placeOf(variable: Variable): FilterTerm | undefined {
    const { wave, scalars } = this;
    let varies = false;
    const noting = <Name extends 'read' | 'vector' | 'calls'>(name: Name): PropertyDescriptor => ({
      value(...args: unknown[]): unknown {
        varies = true;
        return Reflect.apply(wave[name], wave, args);
      },
    });
    const scalar = (index: number): number => scalars.set(index, wave.scalar(index)).get(index) ?? 0;
    const observed: Wave = Object.create(wave, {
      read: noting('read'),
      vector: noting('vector'),
      calls: noting('calls'),
      scalar: { value: scalar },
    });
    const location = variable.locate({ wave: observed, lane: 0 });
    if (varies) return undefined;
    if (location.kind === 'memory' && location.space === 'private_lane' && location.address % WORD_BYTES === 0)
      return { kind: 'private', value: location.address };
    if (location.kind !== 'register' || location.offset !== 0 || location.lane !== undefined) return undefined;
    return { kind: location.bank, value: location.index };
  }

  private constant(node: Node): number | undefined {
    const value = evaluateNow(node, this.environment, 'a condition');
    return decoder(value.type)?.(bytesOf(this.environment.store, value));
  }

  private typeOf(node: Node): Type {
    return typeOf(node, this.environment);
  }
}
