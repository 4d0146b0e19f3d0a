// Estimates what a CEL `matches` call costs, from its regular expression and the length of the text.
const REPEAT = /(\)|\\E)?\{(\d+)(?:,(\d*))?\}/g;
const IGNORES_CASE = /\(\?[msU]*i/;

/** The engine compiles at every call, and may then step through all of its states at each character. */
export function priceOfMatch(text: string, pattern: string): number {
  const parsing = pattern.length * (IGNORES_CASE.test(pattern) ? 200 : 30);
  return 200 + parsing + statesIn(pattern) * (12 + text.length / 2) + text.length * 10;
}

/** An overestimate: for `ab(cd){5}` it counts all of `ab(cd)` five times, to avoid finding where the group starts. */
function statesIn(pattern: string): number {
  let states = 0;
  let counted = 0;
  for (const { 1: endOfGroup, 2: least, 3: most, index } of pattern.matchAll(REPEAT)) {
    const times = Math.max(1, Number(least), Number(most ?? 0));
    states += index + 1 - counted;
    states = endOfGroup ? states * times : states + times;
    counted = index + 1;
  }
  return states + pattern.length - counted;
}
