// `npm run soak`: mixed traffic for an hour, after which no replica's heap may have grown.
import { setTimeout as sleep } from "node:timers/promises";
import { InvalidArgumentError, program } from "commander";
import { MIB, MINUTE } from "../../src/model/limits.js";
import { cpuOf } from "../support/measure.js";
import { Rig } from "../support/rig.js";
import { deploy } from "./deployment.js";
import { heapOf, weighKept } from "./heap.js";
import { startLoad } from "./load.js";

const SAMPLES = 12;
/** Ten minutes into an hour. */
const BASELINE = 2;
const MOST_CHANGE = 0.1;
/** A busy machine may time a call out. Beyond this share, the traffic is not what it claims to be. */
const MOST_FAILED = 0.01;

function positive(text) {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above zero.");
}

const { minutes, rate, leak } = program
  .name("npm run soak --")
  .description("Compares each replica's heap at the end with its heap after a sixth of the time.")
  .option("--minutes <count>", "how long it runs", positive, 60)
  .option("--rate <factor>", "multiplies the traffic", positive, 1)
  .option("--leak", "plant a leak, which must be found")
  .parse()
  .opts();

const mib = (bytes) => (bytes / MIB).toFixed(2);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const printRow = (...cells) => console.log(cells.map((cell) => String(cell).padStart(13)).join(""));

async function takeSamples({ replicas, redis }, counts) {
  const began = performance.now();
  const samples = [];
  printRow(
    "minute",
    "turns",
    "failed",
    "kept records",
    "their MiB",
    ...replicas.flatMap(({ name }) => [`${name}, MiB`, "less those"]),
  );
  for (let number = 1; number <= SAMPLES; number++) {
    const minute = (number * minutes) / SAMPLES;
    await sleep(Math.max(0, began + minute * MINUTE - performance.now()));
    const heaps = await Promise.all(replicas.map(heapOf));
    const kept = await weighKept(redis);
    printRow(
      minute.toFixed(1),
      ...["passed", "failed"].map((outcome) => counts.reduce((sum, count) => sum + count[outcome], 0)),
      kept.count,
      mib(kept.bytes),
      ...heaps.flatMap((heap) => [heap, heap - kept.bytes].map(mib)),
    );
    samples.push({ heaps, kept: kept.bytes });
  }
  return samples;
}

function judge(isMet, text) {
  console.log(`${isMet ? "met   " : "MISSED"}  ${text}`);
  if (!isMet) process.exitCode = 1;
}

async function soak(rig) {
  const deployment = await deploy(rig, { leak });
  const pids = deployment.replicas.map(({ pid }) => pid);
  const cpu = cpuOf(pids);
  const { counts } = rig.keep(startLoad(deployment, rate));
  const samples = await takeSamples(deployment, counts);
  console.log(`The replicas together took ${percent((cpuOf(pids) - cpu) / (minutes * MINUTE))} of a core.`);

  for (const { kind, passed, failed } of counts)
    judge(
      passed > 0 && failed <= passed * MOST_FAILED,
      `${kind}: ${passed} turns passed, and ${failed} failed`,
    );
  const [first, last] = [samples[BASELINE - 1], samples.at(-1)];
  deployment.replicas.forEach(({ name }, at) => {
    const [before, after] = [first, last].map(({ heaps, kept }) => heaps[at] - kept);
    const change = after / before - 1;
    // A fall counts too, since it would mean that too much is allowed for the records.
    judge(
      Math.abs(change) <= MOST_CHANGE,
      `the ${name} replica's heap, less kept records, changed by ${percent(change)}`,
    );
  });
}

// The servers and connections do not keep the process alive by themselves, and turns that are under way would.
setInterval(() => undefined, MINUTE);
const rig = new Rig();
await soak(rig).finally(() => rig.stop());
process.exit();
