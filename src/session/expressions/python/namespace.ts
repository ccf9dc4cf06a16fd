/** What an expression in Python's spelling can see: a frame's variables, the launch, and memory. */

import { lazy } from '../../../common/collections.js';
import { memoryOf } from '../../../source/tensors/c-values.js';
import { tensorErrors } from '../../../source/tensors/errors.js';
import type { PassedTensor, PythonObject, TensorView } from '../../../source/tensors/model.js';
import { asTensor } from '../../../source/tensors/objects.js';
import { type Memory, pointeeOf, pointerText, targetType } from '../../../source/tensors/pointers.js';
import { onlyElement } from '../../../source/tensors/tensor.js';
import { objectOf, passedTensors } from '../../../source/triton/objects.js';
import type { TritonScope, TritonVariable } from '../../../source/triton/values.js';
import type { Environment } from '../environment.js';
import { pythonErrors } from './errors.js';

export class Namespace {
  readonly memory: Memory;
  private readonly ofLaunch: () => readonly PassedTensor[];
  /** Outside a kernel, a value of the history still knows the tensors of its own launch. */
  private ofHistory: readonly PassedTensor[] = [];

  constructor(readonly environment: Environment) {
    this.memory = memoryOf(environment.store);
    this.ofLaunch = lazy(() => (environment.triton ? passedTensors(environment.triton, this.memory) : []));
  }

  get passed(): readonly PassedTensor[] {
    return this.environment.triton ? this.ofLaunch() : this.ofHistory;
  }

  notePassed(passed: readonly PassedTensor[]): void {
    if (passed.length > 0) this.ofHistory = passed;
  }

  /** The locals come first, as they hide the module's constants. */
  get variables(): TritonVariable[] {
    const { variables = [], globals = [] } = this.environment.triton ?? {};
    return [...variables, ...globals];
  }

  requireScope(what: string): TritonScope {
    if (!this.environment.triton) throw pythonErrors.notInKernel(what);
    return this.environment.triton;
  }

  lookup(name: string): PythonObject | undefined {
    const variable = this.variables.find((each) => each.name === name);
    return variable && this.objectOf(variable);
  }

  objectOf(variable: TritonVariable): PythonObject {
    // A callee may give the name of one of the kernel's arguments to any other pointer.
    const isKernels = variable.isArgument && this.environment.scope.function?.isKernel;
    return objectOf(variable.value(), variable.name, this.memory, isKernels ? this.passed : []);
  }

  /** The tensor that an argument's name stands for, where a pointer would make no sense. Else it is the object itself. */
  wholeTensor(object: PythonObject): TensorView {
    if (object.kind === 'unavailable' && object.passed) return object.passed.tensor;
    if (object.kind !== 'tensor' || !object.passed) return asTensor(object);
    const { name, tensor } = object.passed;
    const address = BigInt(onlyElement(object));
    if (Number(address) !== tensor.storage.address)
      this.environment.warn(pythonErrors.movedPointer(name, pointerText(this.passed, address, object.passed)));
    return tensor;
  }

  /** `POINTER.tensor`. */
  tensorBehind(pointer: PythonObject): TensorView {
    targetType(pointer);
    if (pointer.kind === 'tensor' && pointer.passed) return pointer.passed.tensor;
    if (this.passed.length === 0) throw tensorErrors.noLaunch();
    const pointers = asTensor(pointer);
    const found = pointeeOf(this.passed, Number(onlyElement({ ...pointers, shape: [], strides: [] })));
    if (!found) throw tensorErrors.noTarget();
    return found.passed.tensor;
  }
}
