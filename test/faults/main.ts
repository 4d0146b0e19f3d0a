// `npm run faults`: the fault test, for as long as it is asked to run.
import { randomInt } from "node:crypto";
import { InvalidArgumentError, Option, program } from "commander";
import { violationsIn } from "./checker.js";
import { SOURCES, TOPOLOGIES } from "./deployment.js";
import { FAULTS, kindsFor } from "./faults.js";
import { now } from "./history.js";
import { makeMutant, MUTANTS } from "./mutant.js";
import { formatCounts, keepEvidence, tally } from "./report.js";
import { playRound } from "./round.js";

/** Bounds the history in memory, and keeps a round far below the hour after which reservations are forgotten. */
const MOST_FAULTS_IN_A_ROUND = 250;

function positive(text) {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number above zero.");
}

const {
  faults,
  seed,
  topology,
  source,
  mutant,
  minutes = Infinity,
  slow,
  verbose,
  kinds = MUTANTS[mutant]?.kinds,
} = program
  .name("npm run faults --")
  .description(
    "Injects faults into three replicas, their Redis and their clusters, and checks all that their clients were told.",
  )
  .option("--faults <count>", "how many must take effect", positive, 100)
  .option("--seed <seed>", "fixes the choices, though not the timing", String(randomInt(1e9)))
  .addOption(new Option("--topology <name>", "of Redis; rounds take turns by default").choices(TOPOLOGIES))
  .addOption(new Option("--source <name>", "of the clusters; the same").choices(Object.keys(SOURCES)))
  .addOption(new Option("--kinds <kind...>", "only these faults").choices(Object.keys(FAULTS)))
  .addOption(
    new Option("--mutant <name>", "run a broken copy, which must fail").choices(Object.keys(MUTANTS)),
  )
  .option("--minutes <count>", "stop after this long, even with fewer faults", positive)
  .option(
    "--slow <factor>",
    "for a busy machine: multiplies the clients' pauses and all patience",
    positive,
    1,
  )
  .option("--verbose", "print each fault")
  .parse()
  .opts();

const setUps = (source ? [source] : Object.keys(SOURCES))
  .flatMap((source) => (topology ? [topology] : TOPOLOGIES).map((topology) => ({ topology, source })))
  .map((setUp) => ({ ...setUp, kinds: kindsFor(setUp).filter((kind) => kinds?.includes(kind) ?? true) }))
  .filter((setUp) => setUp.kinds.length > 0);
if (setUps.length === 0) program.error("None of those faults can happen with that topology and source.");
const rounds = Math.max(Math.ceil(faults / MOST_FAULTS_IN_A_ROUND), Math.min(setUps.length, faults));
const copy = mutant ? makeMutant(mutant) : undefined;
const until = now() + minutes * 60_000;
let counts;

function onFault({ kind, began, time }) {
  if (verbose) console.log(`  ${new Date(time).toISOString()}  ${kind} (${Math.round(time - began)} ms)`);
}

console.log(`${faults} faults with seed ${seed}`);
for (let at = 0; at < rounds && now() < until && !process.exitCode; at++) {
  const count = Math.floor((faults + at) / rounds);
  const settings = { seed: `${seed}/${at}`, ...setUps[at % setUps.length], count };
  const began = performance.now();
  const round = await playRound({ ...settings, main: copy?.main, slow, until, onFault });
  const violations = violationsIn(round.events);
  counts = tally(round.events, violations, counts);

  const seconds = Math.round((performance.now() - began) / 1000);
  const outcome = violations.length === 0 ? "no violations" : keepEvidence(round, violations, seed);
  console.log(
    `round ${at + 1} of ${rounds} (${settings.topology}, ${settings.source}, ${seconds} s): ${outcome}`,
  );
  if (violations.length > 0) process.exitCode = 1;
}
copy?.remove();
console.log(formatCounts(counts));
