import { errors } from './errors.js';

/** Turns `x is {x}` into the arguments of `dprintf`. `{{` and `}}` stand for plain braces. */
export function logFormat(message: string): string {
  const expressions: string[] = [];
  const format = message.replace(/\{\{|\}\}|\{([^{}]+)\}|[{%\\"\r\n]/g, (found, expression?: string) => {
    if (found === '{') throw errors.unclosedBrace();
    if (expression === undefined)
      return found === '%' ? '%%' : found.length === 2 ? found[0] : JSON.stringify(found).slice(1, -1);
    expressions.push(`$_as_string(${expression.replace(/\s/g, ' ')})`);
    return '%s';
  });
  return [`"${format}\\n"`, ...expressions].join(', ');
}
