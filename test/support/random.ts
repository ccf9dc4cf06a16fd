export interface Random {
  /** 32 random bits. */
  word(): number;
  /** A whole number from 0 up to, but not including, `limit`. */
  below(limit: number): number;
  chance(probability: number): boolean;
  pick<T>(choices: readonly T[]): T;
}

/** The same seed gives the same sequence on every machine and every version of Node. */
export function seededRandom(seed: number): Random {
  const scramble = (value: number): number => {
    let bits = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (bits ^ (bits >>> 16)) >>> 0;
  };
  let state = scramble(seed);
  const word = (): number => {
    state = (state + 0x9e3779b9) | 0;
    return scramble(state);
  };
  return {
    word,
    below: (limit) => word() % limit,
    chance: (probability) => word() < probability * 2 ** 32,
    pick: (choices) => choices[word() % choices.length],
  };
}
