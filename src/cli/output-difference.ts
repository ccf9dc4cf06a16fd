/** Compares what two runs printed, apart from the words that vary whatever the schedule, such as times. */

/** For each line, by its index, the places of the words that are not to be compared. */
export type Noise = Map<number, Set<number>>;

export interface LineDifference {
  /** This counts from 1. */
  readonly line: number;
  /** Undefined past the end of the output. */
  readonly expected?: string;
  readonly actual?: string;
  /** Both have the same lines. */
  readonly onlyOrder: boolean;
}

const EXCERPT_LENGTH = 100;

const wordsOf = (line: string): string[] => line.trim().split(/[\s,]+/);

function differingWords(expected: string, actual: string): number[] {
  const [left, right] = [wordsOf(expected), wordsOf(actual)];
  return [...(left.length > right.length ? left : right).keys()].filter((place) => left[place] !== right[place]);
}

/** Takes the outputs of two runs with one schedule. */
export function addNoise(noise: Noise, first: readonly string[], second: readonly string[]): void {
  for (const [index, line] of first.slice(0, second.length).entries()) {
    if (line === second[index]) continue;
    noise.set(index, new Set([...(noise.get(index) ?? []), ...differingWords(line, second[index])]));
  }
}

function withoutNoise(lines: readonly string[], noise: Noise): string[] {
  return lines.map((line, index) => {
    const places = noise.get(index);
    return places
      ? wordsOf(line)
          .filter((_, place) => !places.has(place))
          .join(' ')
      : line;
  });
}

export function firstDifference(
  expected: readonly string[],
  actual: readonly string[],
  noise: Noise,
): LineDifference | undefined {
  const [left, right] = [withoutNoise(expected, noise), withoutNoise(actual, noise)];
  const index = (left.length > right.length ? left : right).findIndex((_, at) => left[at] !== right[at]);
  if (index < 0) return undefined;
  const onlyOrder = left.sort().join('\n') === right.sort().join('\n');
  return { line: index + 1, expected: expected[index], actual: actual[index], onlyOrder };
}

/** The two lines as text, cut down to the neighbourhood of the first character that differs. */
export function excerpts({ expected, actual }: Pick<LineDifference, 'expected' | 'actual'>): string[] {
  const lines = [expected, actual].map((line) => line && Buffer.from(line, 'latin1').toString());
  const [left = '', right = ''] = lines;
  let common = 0;
  while (common < left.length && left[common] === right[common]) common++;
  const start = common < EXCERPT_LENGTH * 0.8 ? 0 : common - EXCERPT_LENGTH / 2;
  return lines.map((line) => {
    if (!line) return '(nothing)';
    const text = line.slice(start, start + EXCERPT_LENGTH).replace(/[^\P{Cc}\t]/gu, '?');
    return `${start > 0 ? '...' : ''}${text}${line.length > start + EXCERPT_LENGTH ? '...' : ''}`;
  });
}
