// `npm run simulate`: the simulator, for as many histories as it is asked to play.
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InvalidArgumentError, Option, program } from "commander";
import { replay } from "./history.js";
import { withSeededIds } from "./service.js";
import { simulate, tell } from "./simulate.js";

function positive(text) {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 1 to 999999999.");
}

const options = program
  .name("npm run simulate --")
  .description("Plays random histories of a simulated cloud against Quorate, and checks that limits hold.")
  .option("--seed <number>", "of the first history; each further one takes the next", positive, 1)
  .option("--histories <count>", "how many to play", positive, 10_000)
  .option("--failures <count>", "stop after this many", positive, 1)
  .addOption(new Option("--always <parts...>", "give every history these").choices(["fleet", "prices"]))
  .option("--replay <file>", "play a history that a failure left, and tell its story")
  .parse()
  .opts();

if (options.replay) {
  const outcome = await withSeededIds(() => replay(JSON.parse(readFileSync(options.replay, "utf8"))));
  console.log(tell(outcome));
  if (outcome.violation) process.exitCode = 1;
} else {
  const { passed, failures, counts } = await simulate({ ...options, played });
  for (const what of Object.keys(counts).sort()) console.log(`${String(counts[what]).padStart(9)}  ${what}`);
  console.log(`${passed} histories passed and ${failures.length} failed, in ${cpuSeconds()} s of CPU.`);
}

function played(seed, failure) {
  if (failure) {
    const file = join(mkdtempSync(join(tmpdir(), "quorate-simulator-")), `${seed}.json`);
    writeFileSync(file, JSON.stringify(failure.history));
    console.log(`${tell(failure)}\nReplay: npm run simulate -- --replay ${file}\n`);
    process.exitCode = 1;
  }
  if (seed % 500 === 0) console.error(`Played up to seed ${seed}, in ${cpuSeconds()} s of CPU.`);
}

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return Math.round((user + system) / 1e6);
}
