// Copies of the built program that append on any head, to show that the checker can fail.
import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { QUORATE } from "../support/service.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const NO_HEAD_COMPARISON = ["request.after ~= ledger.head", "false"];
const NUMBER_FROM_HEAD = [
  "push(cursor, text)",
  'push((cursor:gsub("%-%d+%-", "-" .. (parse(ledger.head).number + 1) .. "-", 1)), text)',
];

/** What each replaces in append.lua. */
export const MUTANTS = {
  // Its first stale commit takes the head's number back, and from then on the stream refuses every append.
  unchecked: [NO_HEAD_COMPARISON],
  // It keeps going, so the harm that stale commits do has time to show.
  renumbered: [NO_HEAD_COMPARISON, NUMBER_FROM_HEAD],
};

export function makeMutant(name) {
  const folder = mkdtempSync(join(tmpdir(), "quorate-mutant-"));
  for (const part of ["dist", "package.json"])
    cpSync(join(ROOT, part), join(folder, part), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));

  const script = join(folder, "dist/src/ledger/redis/append.lua");
  for (const [original, replacement] of MUTANTS[name]) {
    const pieces = readFileSync(script, "utf8").split(original);
    assert.equal(pieces.length, 2, `append.lua must have "${original}" once`);
    writeFileSync(script, pieces.join(replacement));
  }
  return { main: join(folder, relative(ROOT, QUORATE)), remove: () => rmSync(folder, { recursive: true }) };
}
