/** The variables of a Triton frame, as lists show them. */

import { UserError } from '../../../common/user-error.js';
import { valueOfObject } from '../../../source/tensors/c-values.js';
import type { PythonObject } from '../../../source/tensors/model.js';
import { type Form, pythonText } from '../../../source/tensors/text.js';
import type { TritonVariable } from '../../../source/triton/values.js';
import type { Value } from '../../../source/values/model.js';
import type { Environment } from '../environment.js';
import type { NamedText } from '../model.js';
import { Namespace } from './namespace.js';

function failure(error: unknown): string {
  if (!(error instanceof UserError)) throw error;
  return `error reading variable: ${error.message}`;
}

/** One that cannot be read is unavailable, with the reason. */
export function tritonVariableValue(variable: TritonVariable, environment: Environment): Value {
  const namespace = new Namespace(environment);
  let object: PythonObject;
  try {
    object = namespace.objectOf(variable);
  } catch (error) {
    object = { kind: 'unavailable', reason: failure(error) };
  }
  return valueOfObject(object, namespace.passed);
}

export function tritonVariables({ triton }: Pick<Environment, 'triton'>, areArguments: boolean): TritonVariable[] {
  return triton?.variables.filter(({ isArgument }) => isArgument === areArguments) ?? [];
}

export function tritonVariableTexts(environment: Environment, areArguments: boolean, form: Form): NamedText[] {
  const { store, settings } = environment;
  return tritonVariables(environment, areArguments).map((variable) => {
    const { name } = variable;
    const { python } = tritonVariableValue(variable, environment);
    try {
      return { name, value: python ? pythonText(python, { store, settings, form }) : '' };
    } catch (error) {
      return { name, value: `<${failure(error)}>` };
    }
  });
}
