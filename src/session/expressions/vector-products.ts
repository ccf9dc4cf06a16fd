/**
 * `*` and `/` on HIP's vectors go by component, unless the program defines them: as a complex or a dot product, say.
 */
import type { Type } from '../../dwarf/types.js';
import type { FunctionSymbol } from '../../source/symbols/model.js';
import { hipVectorLength } from '../../source/values/hip-types.js';
import type { Value } from '../../source/values/model.js';
import { asReference, sameType } from '../../source/values/types.js';
import { type Candidate, functionsNamed } from './calls.js';
import type { Environment } from './environment.js';
import { expressionErrors } from './errors.js';

const HIP_VECTOR_HEADER = /hip_vector_types\.h$/;
const COMPLEX = /^hip(Float|Double)?Complex$/;

const dereferenced = (type: Type): Type => asReference(type)?.target ?? type;

function isSpelledComplex(type: Type): boolean {
  if (type.kind === 'typedef' && COMPLEX.test(type.name)) return true;
  return (type.kind === 'typedef' || type.kind === 'qualified') && isSpelledComplex(type.target);
}

/** The program's own operators for two vectors. Empty if they have no code, and undefined if it has none. */
export function ownVectorProducts(
  sign: string,
  operands: readonly Value[],
  { scope, symbols }: Environment,
): Candidate[] | undefined {
  const given = operands.map(({ type }) => dereferenced(type));
  if (!/^[*/]=?$/.test(sign) || !given.every(hipVectorLength)) return undefined;
  const fits = ({ type, declaredAt }: FunctionSymbol): boolean =>
    !HIP_VECTOR_HEADER.test(declaredAt?.file.path ?? '') &&
    type?.parameters.length === given.length &&
    type.parameters.every((parameter, index) => sameType(dereferenced(parameter), given[index]));
  const name = `operator${sign}`;
  const own = functionsNamed(scope, name).filter(fits);
  if (own.length > 0 || symbols.functionSites(name).some((site) => fits(site.function)))
    return own.map((callee) => ({ callee }));
  // Releases of HIP differ in what these operators do to complex numbers, and an unused one leaves no debug info.
  if (given.some(isSpelledComplex)) throw expressionErrors.complexProduct(name);
  return undefined;
}
