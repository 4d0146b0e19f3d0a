// Copies of the built program that each break one promise, to show that the checker can fail.
import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { QUORATE } from "../support/service.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const NO_HEAD_COMPARISON = ["request.after ~= ledger.head", "false"];
const NUMBER_FROM_HEAD = [
  "  push(cursor, text)",
  '  push((cursor:gsub("%-%d+%-", "-" .. (parse(ledger.head).number + 1) .. "-", 1)), text)',
];

const RESTORE = ["lose all and restore"];

/** The `edits` to the built files, and the `kinds` of fault that bring the harm out, if it takes certain ones. */
export const MUTANTS = {
  // Its first stale commit takes the head's number back, and from then on the stream refuses every append.
  unchecked: { edits: [NO_HEAD_COMPARISON] },
  // It keeps going, so the harm that stale commits do has time to show.
  renumbered: { edits: [NO_HEAD_COMPARISON, NUMBER_FROM_HEAD] },
  "members-uncounted": {
    edits: [
      [
        "withCoverage(total, coverage, sign));",
        'withCoverage(total, coverage, coverage.cluster === "hub" ? sign : 0));',
      ],
    ],
    kinds: ["cut after append"],
  },
  "no-handover": { edits: [["lasted >= CUT_OFF_AFTER", "false"]], kinds: ["cut off hub until handover"] },
  "no-storage-probe": {
    edits: [["await list(client, NO_NODE, () => void 0);", ""]],
    kinds: ["stop etcd until stale"],
  },
  "no-trim": { edits: [["before <= request.keepBytes", "true"]], kinds: ["fill Redis with history"] },
  "reservations-unrestored": { edits: [["saved.expireTime <= now", "true"]], kinds: RESTORE },
  "quotas-unrestored": { edits: [["return restoreQuota(draft, entry, now);", "return;"]], kinds: RESTORE },
};

/** The new text of each file that the mutant changes, by its path from the root. */
export function filesOf(name) {
  const paths = readdirSync(join(ROOT, "dist/src"), { recursive: true })
    .filter((path) => /^(cli|ledger).*\.(js|lua)$/.test(path))
    .map((path) => join("dist/src", path));
  const changed = new Map();
  const textOf = (path) => changed.get(path) ?? readFileSync(join(ROOT, path), "utf8");
  for (const [original, replacement] of MUTANTS[name].edits) {
    const places = paths.flatMap((path) => Array(textOf(path).split(original).length - 1).fill(path));
    assert.equal(places.length, 1, `the built program must have "${original}" once`);
    changed.set(places[0], textOf(places[0]).split(original).join(replacement));
  }
  return changed;
}

export function makeMutant(name) {
  const folder = mkdtempSync(join(tmpdir(), "quorate-mutant-"));
  for (const part of ["dist", "package.json"])
    cpSync(join(ROOT, part), join(folder, part), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  for (const [path, text] of filesOf(name)) writeFileSync(join(folder, path), text);
  return { main: join(folder, relative(ROOT, QUORATE)), remove: () => rmSync(folder, { recursive: true }) };
}
