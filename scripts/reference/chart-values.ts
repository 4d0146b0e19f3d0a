// The page on the charts' values, from the comments in each values.yaml and the choices in its schema.
import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { code, page, prose, table } from "./markdown.js";

const CHARTS = {
  quorate: "This chart runs the service on the hub.",
  "quorate-member": "This chart gives the hub its rights in a member, and registers the webhooks there.",
};

/** Gives the path and the comment of each value. A comment on a map describes all that is in it. */
export function describedValues(text: string): { path: string[]; comment: string }[] {
  const values = [];
  let path: string[] = [];
  let comment: string[] = [];
  let describedDepth = Infinity;
  for (const line of text.split("\n")) {
    if (/^ *#/.test(line)) {
      comment.push(line.replace(/^ *# ?/, ""));
      continue;
    }
    const [, indent = "", key, inline] = /^( *)(\w+):(.*)/.exec(line) ?? [];
    const depth = indent.length / 2;
    if (key !== undefined && depth <= describedDepth) {
      path = [...path.slice(0, depth), key];
      describedDepth = comment.length > 0 ? depth : Infinity;
      if (comment.length > 0) values.push({ path, comment: comment.join(" ") });
      else if (inline) throw new Error(`the value ${path.join(".")} needs a comment above it`);
    }
    comment = [];
  }
  return values;
}

function sectionOf([chart, purpose]: [string, string]): string[] {
  const read = (name: string) =>
    readFileSync(new URL(`../../deploy/${chart}/${name}`, import.meta.url), "utf8");
  const text = read("values.yaml");
  const schema = JSON.parse(read("values.schema.json"));
  const defaults = load(text);
  const rows = describedValues(text).map(({ path, comment }) => {
    const value = path.reduce((parent, key) => (parent as Record<string, unknown>)[key], defaults);
    const choices = path.reduce((parent, key) => parent?.properties?.[key], schema)?.enum;
    const oneOf = choices ? ` One of ${choices.map(code).join(", ")}.` : "";
    const shown = JSON.stringify(value, null, 1).replace(/\n */g, " ");
    return [code(path.join(".")), code(shown), prose(comment) + oneOf];
  });
  return [`## ${chart}`, purpose, table(["Value", "Default", "Meaning"], rows)];
}

export function chartValuesPage(): string {
  return page("deploy/*/values.yaml", [
    "# Chart values",
    "[Installing and upgrading](install.md) shows how the values go together.",
    ...Object.entries(CHARTS).flatMap(sectionOf),
  ]);
}
