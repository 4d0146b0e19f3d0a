const UNITS = new Map(Object.entries({ ms: 1, s: 1000, m: 60_000, h: 3_600_000 }));
const TERM = /(\d+(?:\.\d+)?)(ms|s|m|h)/g;

/** Reads a duration as Kubernetes writes one, such as "1h30m". Gives nothing for any other text. */
export function millisecondsIn(text: string): number | undefined {
  if (text === "" || text.replace(TERM, "") !== "") return undefined;
  const terms = Array.from(
    text.matchAll(TERM),
    ([, count, unit = ""]) => Number(count) * (UNITS.get(unit) ?? 0),
  );
  const total = Math.ceil(terms.reduce((sum, each) => sum + each));
  return Number.isSafeInteger(total) ? total : undefined;
}
