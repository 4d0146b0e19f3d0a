/** Choices that follow from the seed, by the SplitMix32 generator. */
export function diceFrom(seed) {
  let state = Math.imul(seed, 0x2c1b3c6d);
  function fraction() {
    state = (state + 0x9e3779b9) | 0;
    const once = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const twice = Math.imul(once ^ (once >>> 15), 0x735a2d97);
    return ((twice ^ (twice >>> 15)) >>> 0) / 2 ** 32;
  }
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  const pick = (items) => items[between(0, items.length - 1)];
  return {
    between,
    pick,
    oneIn: (count) => between(1, count) === 1,
    /** Each item with an even chance. */
    some: (items) => items.filter(() => fraction() < 0.5),
    /** At least one item, and at most `most`. */
    upTo: (most, items) => [...new Set(Array.from({ length: most }, () => pick(items)))],
    weighted(items) {
      let left = fraction() * items.reduce((sum, { weight }) => sum + weight, 0);
      return items.find(({ weight }) => (left -= weight) < 0);
    },
  };
}
