/** The expressions that are shown at each stop, on the host and on the device. */
import { UserError } from '../../common/user-error.js';
import { addressIn } from '../../source/values/convert.js';
import type { FormatLetter } from '../../source/values/model.js';
import type { Context } from '../context.js';
import { isHipName, registerNamed } from '../expressions/names.js';
import { unknownNameIn } from '../expressions/python/evaluate.js';
import { namesIn } from '../expressions/python/syntax.js';
import { nodesOf } from '../expressions/syntax.js';
import { inspectionErrors } from './errors.js';
import { type Examination, examine } from './examine.js';

export interface Display {
  readonly number: number;
  readonly expression: string;
  /** The format is as typed, with its slash. It is empty if there is none. */
  readonly format: string;
  readonly letter?: FormatLetter;
  /** Set if the expression is an address to examine, as with `display/i $pc`. */
  readonly examination?: Examination;
  /** Where it means what it meant when it was made: on a side, or in the device function of this signature. */
  readonly reach: 'anywhere' | 'host' | 'wave' | { readonly signature: string };
  enabled: boolean;
}

export class Displays {
  private readonly displays = new Map<number, Display>();
  private count = 0;

  get all(): Display[] {
    return [...this.displays.values()];
  }

  async add(
    context: Context,
    request: Pick<Display, 'expression' | 'format' | 'letter' | 'examination'>,
  ): Promise<Display> {
    const reach = await this.reachOf(context, request.expression);
    const display = { ...request, number: ++this.count, reach, enabled: true };
    this.displays.set(display.number, display);
    return display;
  }

  numbered(number: number): Display {
    const display = this.displays.get(number);
    if (!display) throw inspectionErrors.noDisplay(number);
    return display;
  }

  remove(display: Display): void {
    this.displays.delete(display.number);
  }

  isInReach(context: Context, { reach }: Display): boolean {
    const frame = context.focusedFrame();
    if (typeof reach === 'object') return frame?.function?.signature === reach.signature;
    return reach === 'anywhere' || (reach === 'wave') === (frame !== undefined);
  }

  /** What to print. Undefined where a name that it uses is out of scope. */
  async text(context: Context, display: Display): Promise<string | undefined> {
    if (!this.isInReach(context, display)) return undefined;
    const { number, expression, format, examination } = display;
    const heading = examination
      ? `${number}: x${format} ${expression}\n`
      : `${number}: ${format && `${format} `}${expression} = `;
    try {
      return heading + (await this.valueText(context, display));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return error.message.startsWith('No symbol ') ? undefined : `${heading}<error: ${error.message}>`;
    }
  }

  private async valueText(context: Context, { expression, format, letter, examination }: Display): Promise<string> {
    const { evaluator } = context;
    const forHost = await evaluator.forHost(expression);
    if (forHost !== undefined) {
      return (await context.requireHost().console(`${examination ? 'x' : 'output'}${format} ${forHost}`)).trimEnd();
    }
    const value = await evaluator.evaluate(expression);
    if (!examination) return evaluator.format(value, letter);
    const environment = evaluator.environment();
    const lines: string[] = [];
    examine(environment, addressIn(environment.store, value), examination, (line) => lines.push(line));
    return lines.join('\n');
  }

  /** Also refuses an expression that means nothing here. */
  private async reachOf(context: Context, expression: string): Promise<Display['reach']> {
    const { evaluator } = context;
    const forHost = await evaluator.forHost(expression);
    if (forHost !== undefined) {
      await context.requireHost().console(`whatis ${forHost}`);
      return /(?<![$\w])[A-Za-z_]/.test(forHost) ? 'host' : 'anywhere';
    }
    const { root, environment } = await evaluator.prepare(expression);
    const unknown = root.kind === 'python' && unknownNameIn(root.tree, environment);
    if (unknown) throw unknown;
    const nodes = nodesOf(root);
    const signature = environment.scope.function?.signature;
    const locals = new Set([...environment.scope.locals(), ...environment.scope.parameters()]);
    const usesLocal = nodes.some(
      (node) =>
        node.kind === 'name' &&
        node.binding?.kind === 'variable' &&
        (node.binding.variable.livesInFrame || locals.has(node.binding.variable)),
    );
    const usesFrame = usesLocal || (root.kind === 'python' && namesIn(root.tree).length > 0);
    if (usesFrame && signature !== undefined) return { signature };
    const usesLane = nodes.some((node) => {
      if (node.kind === 'name') return isHipName(node, environment.settings.language);
      return (
        node.kind === 'space' || (node.kind === 'dollar' && node.name !== 'pc' && registerNamed(node.name, environment))
      );
    });
    return usesLane ? 'wave' : 'anywhere';
  }
}
