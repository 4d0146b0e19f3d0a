import { readFileSync } from "node:fs";

/** The code blocks in one language of a page, such as "docs/runbook.md". */
export function blocksOf(page, language) {
  const text = readFileSync(new URL(`../../${page}`, import.meta.url), "utf8");
  return Array.from(text.matchAll(/^```(\w*)\n(.*?)^```$/gms)).flatMap(([, each, block]) =>
    each === language ? block : [],
  );
}
