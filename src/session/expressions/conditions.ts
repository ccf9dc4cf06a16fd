import { UserError } from '../../common/user-error.js';
import type { LaneFilter } from '../../gpu/contract.js';
import { type Cursor, compileTest } from './compile.js';
import { UNSURE, unsure } from './compiled-numbers.js';
import type { Environment, LanePlace } from './environment.js';
import { expressionErrors } from './errors.js';
import { callsDevice, holdsIn, parserFor } from './evaluate.js';
import { filterOf } from './lane-filter.js';
import type { Condition } from './model.js';
import { namesOuterLocal, unboundNames } from './names.js';
import { unknownName } from './parser.js';
import { pythonCondition } from './python/conditions.js';
import { nodesOf } from './syntax.js';

const WHERE = 'a condition';

/** What `attempt` gives, or undefined if it has no sure answer. `evaluate` will then say what is wrong. */
function ifSure<A, T>(attempt: (argument: A) => T, argument: A): T | undefined {
  try {
    return attempt(argument);
  } catch (error) {
    if (error === UNSURE || error instanceof UserError) return undefined;
    throw error;
  }
}

/** Refuses what can be no condition in any Triton kernel. Its names are not known until it is compiled. */
export function checkKernelSyntax(text: string, environment: Environment): void {
  const triton = { variables: [], globals: [], programId: [0, 0, 0], grid: [1, 1, 1] } as const;
  const root = parserFor(text, { ...environment, triton }).expression();
  if (root.kind === 'python') pythonCondition(root.tree, () => environment);
}

/** `environmentFor` has the scope of the breakpoint's location. */
export function compileCondition(text: string, environmentFor: (place?: LanePlace) => Environment): Condition {
  const base = environmentFor();
  const root = parserFor(text, base).expression();
  if (root.kind === 'python') return pythonCondition(root.tree, environmentFor);
  const nodes = nodesOf(root);
  const unknown = unboundNames(root, base.settings.language).find((name) => !namesOuterLocal(name, base));
  if (unknown) throw unknownName(unknown, base.scope);
  if (nodes.some((node) => callsDevice(node, base))) throw expressionErrors.cannotCall(WHERE);

  const changesState = nodes.some((node) => node.kind === 'assignment');
  const environmentAt = ({ thread, wave, lane, depth }: Cursor): Environment =>
    environmentFor({ thread, activation: { wave, lane, depth } });
  const slowly = (at: Cursor): boolean => {
    const step = holdsIn(root, environmentAt(at)).next();
    if (!step.done) throw expressionErrors.cannotCall(WHERE);
    return step.value;
  };
  let quickly: (at: Cursor) => boolean = unsure;
  let compiledVersion: number | undefined;

  return {
    filterFor(thread): LaneFilter | undefined {
      const { wave } = thread;
      return changesState
        ? undefined
        : ifSure((at) => filterOf(root, environmentAt(at), wave), { thread, wave, lane: 0 });
    },
    passing(thread, lanes, depth): bigint {
      const at: Cursor = { thread, wave: thread.wave, lane: 0, depth };
      // The values of convenience variables are compiled in.
      if (!changesState && compiledVersion !== base.values.version) {
        quickly = ifSure((first) => compileTest(root, environmentAt, first), at) ?? unsure;
        compiledVersion = base.values.version;
      }
      let passed = 0n;
      for (let first = 0; first < at.wave.size; first += 32) {
        for (let left = Number(BigInt.asIntN(32, lanes >> BigInt(first))); left !== 0; left &= left - 1) {
          at.lane = first + 31 - Math.clz32(left & -left);
          const holds = quickly === unsure ? undefined : ifSure(quickly, at);
          if (holds ?? slowly(at)) passed |= 1n << BigInt(at.lane);
        }
      }
      return passed;
    },
  };
}
