/** Colours C++, HIP and OpenCL by their tokens. */
import { type Child, h } from './dom.js';

const KEYWORDS =
  'alignas asm break case catch class const constant constexpr continue default delete do else enum explicit extern ' +
  'false for global goto if inline kernel local namespace new noexcept nullptr operator private protected public ' +
  'restrict return sizeof static static_assert struct switch template this throw true try typedef typename union ' +
  'using virtual volatile while \\w+_cast __[a-z_]+__ __global __local __kernel __constant __private';
const TYPES = 'auto bool void signed unsigned dim3 \\w+_t (?:u?(?:char|short|int|long)|float|double|__half)\\d*';

const words = (list: string): string => `\\b(?:${list.replaceAll(' ', '|')})\\b`;

const TOKEN = new RegExp(
  [
    String.raw`(?<comment>//.*|/\*.*?(?:\*/|$))`,
    String.raw`(?<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|(?<=#include )<[^>]*>)`,
    String.raw`(?<keyword>^\s*#\s*\w+|${words(KEYWORDS)})`,
    `(?<type>${words(TYPES)})`,
    String.raw`(?<number>\b\d[\w.']*|${words('threadIdx blockIdx blockDim gridDim warpSize')})`,
  ].join('|'),
  'g',
);

/** Longer lines are generated, and stay plain. */
const MAX_LINE = 1000;

export function highlighted(lines: readonly string[]): Child[][] {
  let inComment = false;
  return lines.map((line) => {
    if (line.length > MAX_LINE) return [line];
    const parts: Child[] = [];
    let at = 0;
    if (inComment) {
      inComment = !line.includes('*/');
      at = inComment ? line.length : line.indexOf('*/') + 2;
      parts.push(h('span.comment', {}, line.slice(0, at)));
    }
    TOKEN.lastIndex = at;
    for (const { 0: text, index, groups = {} } of line.matchAll(TOKEN)) {
      const kind = Object.keys(groups).find((name) => groups[name] !== undefined);
      parts.push(line.slice(at, index), h(`span.${kind}`, {}, text));
      inComment = text.startsWith('/*') && !text.slice(2).endsWith('*/');
      at = index + text.length;
    }
    return [...parts, line.slice(at)];
  });
}
