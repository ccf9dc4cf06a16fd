/** The arguments of a call, matched to the parameters of one of the debugger's functions. */

import type { Dtype, PythonObject, TensorView } from '../../../source/tensors/model.js';
import { asInteger, isNone, truthOf, unexpected } from '../../../source/tensors/objects.js';
import type { Library } from '../../../source/tensors/reductions.js';
import { pythonErrors } from './errors.js';
import type { Namespace } from './namespace.js';

export interface Argument {
  readonly keyword?: string;
  readonly object: PythonObject;
}

export interface Call {
  readonly name: string;
  /** Whose spelling the call has. A method is Triton's. */
  readonly library: Library;
  readonly namespace: Namespace;
}

export interface PythonFunction {
  /** The parameters, with spaces between them. One may have several names, as in `axis|dim`, and `*last` takes the rest. */
  readonly parameters: string;
  run(args: Arguments, call: Call): PythonObject;
}

/** Each getter takes a parameter's place in the list. `None` counts as left out. */
export class Arguments {
  private readonly names: string[][];
  private readonly objects: PythonObject[] = [];

  constructor(
    parameters: string,
    given: readonly Argument[],
    private readonly call: Call,
  ) {
    this.names = parameters.split(' ').map((each) => each.replace('*', '').split('|'));
    const { name } = call;
    for (const [position, { keyword, object }] of given.entries()) {
      const place = keyword === undefined ? position : this.names.findIndex((names) => names.includes(keyword));
      if (place < 0)
        throw pythonErrors.unknownArgument(
          name,
          `${keyword}`,
          this.names.map(([first]) => first),
        );
      if (place >= this.names.length && !parameters.includes('*'))
        throw pythonErrors.tooManyArguments(name, this.names.length);
      if (this.objects[place]) throw pythonErrors.repeatedArgument(name, this.names[place]?.[0]);
      this.objects[place] = object;
    }
  }

  has(place: number): boolean {
    return this.objects[place] !== undefined && !isNone(this.objects[place]);
  }

  object(place: number): PythonObject {
    if (!this.objects[place]) throw pythonErrors.missingArgument(this.call.name, this.names[place][0]);
    return this.objects[place];
  }

  /** This one and all that follow it. */
  rest(place: number): PythonObject[] {
    return this.objects.slice(place).filter(Boolean);
  }

  /** A pointer argument stands for the tensor that was passed. */
  tensor(place: number): TensorView {
    return this.call.namespace.wholeTensor(this.object(place));
  }

  /** As `tensor`, for a question about its layout, to which it does not matter where the pointer is now. */
  layout(place: number): TensorView {
    const object = this.object(place);
    return ('passed' in object && object.passed?.tensor) || this.tensor(place);
  }

  /** As `tensor`, but a constant stays one. */
  operand(place: number): PythonObject {
    return this.object(place).kind === 'tensor' ? this.tensor(place) : this.object(place);
  }

  integer(place: number): number {
    return asInteger(this.object(place));
  }

  /** It is one integer, or a tuple of them. */
  integers(place: number): number[] {
    return integersIn(this.object(place));
  }

  /** They may be one tuple, or an argument each. */
  restIntegers(place: number): number[] {
    return this.rest(place).flatMap(integersIn);
  }

  flag(place: number): boolean {
    return this.has(place) && truthOf(this.objects[place]);
  }

  dtype(place: number): Dtype {
    const object = this.object(place);
    if (object.kind !== 'dtype') throw unexpected('a type such as tl.float32', object);
    return object.dtype;
  }
}

function integersIn(object: PythonObject): number[] {
  return (object.kind === 'tuple' ? object.items : [object]).map(asInteger);
}
