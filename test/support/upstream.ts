import { existsSync, readFileSync } from "node:fs";

/** A suite over one of the Kubernetes projects' files, which lie beside the repository or nowhere. */
export function describeUpstream(name, define) {
  const file = new URL(`../../../shared/data/${name}`, import.meta.url);
  describe(`upstream's ${name}`, () => {
    if (existsSync(file)) define(readFileSync(file));
    else it.skip(`needs ../shared/data/${name}`);
  });
}
