import { readFileSync } from "node:fs";
import { loadAll } from "js-yaml";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

/** The code blocks in one language of a page, such as "docs/runbook.md". */
export function blocksOf(page, language) {
  return Array.from(read(page).matchAll(/^```(\w*)\n(.*?)^```$/gms)).flatMap(([, each, block]) =>
    each === language ? block : [],
  );
}

/** The text of these files of deploy/manifests/webhooks, with QUORATE, TOKEN and CA still to be filled in. */
export const documentedWebhooks = (...names) =>
  names.map((name) => read(`deploy/manifests/webhooks/${name}.yaml`)).join("---\n");

export const documentedRoles = () => loadAll(read("deploy/manifests/rbac.yaml"));

export const documentedRules = (role) =>
  documentedRoles().find(({ metadata }) => metadata.name === role).rules;
