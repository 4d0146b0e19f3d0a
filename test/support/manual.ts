import assert from "node:assert/strict";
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

/** Each command of a page. In a transcript it may go on in indented lines, and what it prints comes after. */
export function stepsOf(page) {
  return Array.from(read(page).matchAll(/^```(sh|console)\n(.*?)^```$/gms)).flatMap(([, language, block]) => {
    if (language === "sh") return block.split(/^(?=npm )/m).map((command) => ({ command, shown: "" }));
    const steps = block.matchAll(/^\$ (.*\n(?: {4}.*\n)*)((?:(?!\$ ).*\n)*)/gm);
    return Array.from(steps, ([, command, shown]) => ({ command, shown }));
  });
}

/** "..." stands for any text. */
export function assertShows(output, shown) {
  const comparable = (text) => text.replace(/\d+s ago/g, "1s ago").trim();
  const parts = comparable(shown).split("...");
  const pattern = parts.map((part) => part.replace(/[^\w\s]/g, "\\$&")).join("[^]*");
  assert.match(comparable(output), new RegExp(`^${pattern}$`));
}
