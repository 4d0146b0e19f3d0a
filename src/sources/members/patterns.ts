// The patterns with which a provider says what a Secret or a ClusterProfile may choose.

/** With no "/", ":" or "@", and no "-" or "." first, a star cannot make a path, a URL, a flag or another host. */
const STAR = /^\w[\w.-]*/;
const LONGEST = 512;

/** Not one regular expression, which a Secret could keep busy for minutes if the pattern had several stars. */
export function matches(pattern: string, text: string): boolean {
  const [head = "", ...literals] = pattern.split("*");
  if (text.length > LONGEST || !text.startsWith(head)) return false;
  let ends = new Set([head.length]);
  for (const literal of literals) {
    const starts = ends;
    ends = new Set();
    for (const start of starts) {
      const furthest = start + (STAR.exec(text.slice(start))?.[0].length ?? 0);
      for (let at = start + 1; at <= furthest; at++)
        if (text.startsWith(literal, at)) ends.add(at + literal.length);
    }
  }
  return ends.has(text.length);
}

/** Compares URLs as they will be used, so the case of a host and a default port make no difference. */
export function matchesUrl(pattern: string, url: string): boolean {
  const normal = (text: string) => new URL(text).href.replace(/\/+$/, "");
  return URL.canParse(url) && matches(normal(pattern), normal(url));
}

/** A star may only begin a host. Otherwise "https://10.0.*" would take in 10.0.example.com. */
export function isUrlPattern(pattern: string): boolean {
  return URL.canParse(pattern) && /^(\*|(\*\.)?[^*]+)$/.test(new URL(pattern).hostname);
}
