import assert from "node:assert/strict";
import { needs } from "../support/programs.js";
import { violationsIn } from "./checker.js";
import { kindsFor } from "./faults.js";
import { filesOf, makeMutant, MUTANTS } from "./mutant.js";
import { keepEvidence, tally } from "./report.js";
import { playRound } from "./round.js";

const seed = "1";

describe("three replicas under faults", function () {
  this.timeout(10 * 60_000);
  needs("redis-server");

  async function survive(topology, kinds) {
    const round = await playRound({ seed, topology, kinds, count: kinds.length });
    const violations = violationsIn(round.events);
    if (violations.length > 0) assert.fail(keepEvidence(round, violations, seed));
    assert.deepEqual(Object.keys(tally(round.events, []).faults).sort(), kinds.toSorted());
  }

  const withSentinel = [
    "kill after append",
    "isolate after append",
    "pause replica",
    "fail over",
    "crash primary",
  ];
  const allOthers = kindsFor({ topology: "single", source: "manifests" }).filter(
    (kind) => !withSentinel.includes(kind),
  );

  it("keep every promise through killed, isolated and paused replicas and fail-overs, with Sentinel", () =>
    survive("sentinel", withSentinel));

  it("keep every promise through every other kind of fault, with one Redis", () =>
    survive("single", allOthers));

  it("are caught once the head comparison is taken out of the script", async () => {
    const { main, remove } = makeMutant("renumbered");
    const kinds = ["cut before append", "cut after append", "late append"];
    const { events } = await playRound({ seed, topology: "single", kinds, count: 12, main }).finally(remove);

    const found = new Set(violationsIn(events).map(({ kind }) => kind));
    const harms = ["overshoot in answers", "overshoot in feed", "held twice", "grant lost", "wrong usage"];
    assert.ok(
      harms.some((kind) => found.has(kind)),
      `found only: ${[...found].join(", ")}`,
    );
  });
});

describe("the fault test's mutants", () => {
  it("all still apply to the built program", () => {
    for (const name of Object.keys(MUTANTS)) assert.ok(filesOf(name).size > 0, name);
  });
});
