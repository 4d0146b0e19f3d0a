import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SIGNS_OF_WORK } from "./progress.js";

/** Adds a round to the counts, which are by heading and then by name. */
export function tally(events, violations, counts = { faults: {}, answers: {}, errors: {}, violations: {} }) {
  const add = (heading, name) => (counts[heading][name] = (counts[heading][name] ?? 0) + 1);
  for (const event of events) {
    if (event.type === "fault") add("faults", event.kind);
    if (event.type === "failed") add("errors", `${event.code} ${event.reason ?? "(from the connection)"}`);
    const answer = nameOfAnswer(event);
    if (answer) add("answers", answer);
  }
  for (const { kind } of violations) add("violations", kind);
  return counts;
}

function nameOfAnswer(event) {
  const { type, isStart, changes } = event;
  if (type === "fed") return isStart ? "feed start" : changes.length > 0 ? "feed commit" : "feed bookmark";
  if (type === "read") return "quota read";
  const sign = Object.keys(SIGNS_OF_WORK).find((name) => SIGNS_OF_WORK[name](event));
  return sign ?? (type === "reserved" ? "repeated Reserve" : undefined);
}

export function formatCounts(counts) {
  const sections = Object.entries(counts).map(([heading, byName]) => {
    const total = Object.values(byName).reduce((sum, count) => sum + count, 0);
    const names = Object.keys(byName).sort();
    return [`${heading}: ${total}`, ...names.map((name) => `${String(byName[name]).padStart(9)}  ${name}`)];
  });
  return sections.flat().join("\n");
}

/** Writes a failed round to a folder that stays, and describes it with the first violation of each kind. */
export function keepEvidence({ events, logs }, violations, seed) {
  const folder = mkdtempSync(join(tmpdir(), "quorate-faults-"));
  const lines = (items) => items.map((item) => `${JSON.stringify(item)}\n`).join("");
  const files = { ...logs, "history.jsonl": lines(events), "violations.jsonl": lines(violations) };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);

  const kinds = [...new Set(violations.map(({ kind }) => kind))];
  const examples = kinds.map((kind) => `  ${kind}: ${violations.find((each) => each.kind === kind).message}`);
  const heading = `${violations.length} violations with seed ${seed}; the history and logs are in ${folder}`;
  return [heading, ...examples].join("\n");
}
