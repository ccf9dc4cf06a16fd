/** Colours C++, HIP, OpenCL and Python by their tokens. */
import { type Child, h } from './dom.js';

const KEYWORDS =
  'alignas asm break case catch class const constant constexpr continue default delete do else enum explicit extern ' +
  'false for global goto if inline kernel local namespace new noexcept nullptr operator private protected public ' +
  'restrict return sizeof static static_assert struct switch template this throw true try typedef typename union ' +
  'using virtual volatile while \\w+_cast __[a-z_]+__ __global __local __kernel __constant __private';
const TYPES = 'auto bool void signed unsigned dim3 \\w+_t (?:u?(?:char|short|int|long)|float|double|__half)\\d*';

const words = (list: string): string => `\\b(?:${list.replaceAll(' ', '|')})\\b`;

const C_TOKEN = new RegExp(
  [
    String.raw`(?<comment>//.*|/\*.*?(?:\*/|$))`,
    String.raw`(?<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|(?<=#include )<[^>]*>)`,
    String.raw`(?<keyword>^\s*#\s*\w+|${words(KEYWORDS)})`,
    `(?<type>${words(TYPES)})`,
    String.raw`(?<number>\b\d[\w.']*|${words('threadIdx blockIdx blockDim gridDim warpSize')})`,
  ].join('|'),
  'g',
);

const PYTHON_KEYWORDS =
  'and as assert async await break class continue def del elif else except finally for from global if import in is ' +
  'lambda nonlocal not or pass raise return try while with yield True False None';

const PYTHON_TOKEN = new RegExp(
  [
    '(?<comment>#.*)',
    String.raw`(?<string>(?:\b[rbfRBF]{1,2})?(?:("""|''').*?(?:\3|$)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'))`,
    String.raw`(?<keyword>^\s*@[\w.]+|${words(PYTHON_KEYWORDS)})`,
    String.raw`(?<type>\b(?:tl|torch|gl)\.(?:constexpr|tensor|bool|u?int\d+|b?float\d\w*)\b)`,
    String.raw`(?<number>\b\d(?:[eE][-+]|[\w.])*)`,
  ].join('|'),
  'g',
);

/** If a token runs on into the next line, this is the mark that will end it. */
function openEndOf(text: string): string | undefined {
  const [, opener, rest] = /^(\/\*|\w*(?:"""|'''))(.*)$/s.exec(text) ?? [];
  const end = opener === '/*' ? '*/' : opener?.slice(-3);
  return end && !rest.endsWith(end) ? end : undefined;
}

/** Longer lines are generated, and stay plain. */
const MAX_LINE = 1000;

export function highlighted(path: string, lines: readonly string[]): Child[][] {
  const token = path.endsWith('.py') ? PYTHON_TOKEN : C_TOKEN;
  let end: string | undefined;
  return lines.map((line) => {
    if (line.length > MAX_LINE) return [line];
    const parts: Child[] = [];
    let at = 0;
    if (end) {
      at = line.includes(end) ? line.indexOf(end) + end.length : line.length;
      parts.push(h(end === '*/' ? 'span.comment' : 'span.string', {}, line.slice(0, at)));
      if (line.includes(end)) end = undefined;
    }
    token.lastIndex = at;
    for (const { 0: text, index, groups = {} } of line.matchAll(token)) {
      const kind = Object.keys(groups).find((name) => groups[name] !== undefined);
      parts.push(line.slice(at, index), h(`span.${kind}`, {}, text));
      end = openEndOf(text);
      at = index + text.length;
    }
    return [...parts, line.slice(at)];
  });
}
