// The CPU time of a start, which a busy machine changes less than it does the clock.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildRelease } from "../../test/support/released.js";
import { launch, QUORATE } from "../../test/support/service.js";
import { cpuOf, percentiles } from "../support/measure.js";
import { rounded } from "../support/report.js";

// Node.js reads this file at every start. That would add the same to both sides, and flatter the ratio for --help.
const env = { NODE_EXTRA_CA_CERTS: undefined };

async function cpuUntilReady(main) {
  const running = launch([], { main, env });
  try {
    await running.until(() => assert.match(running.output(), /"msg":"ready"/));
    return cpuOf([running.child.pid]);
  } finally {
    await running.stop();
  }
}

/** Of the children that have exited, in milliseconds. Linux counts it in hundredths of a second. */
function cpuOfChildren() {
  const [user, system] = readFileSync("/proc/self/stat", "utf8").split(") ").at(-1).split(" ").slice(13, 15);
  return 10 * (Number(user) + Number(system));
}

function cpuOfRun(...args) {
  const runs = 10;
  const before = cpuOfChildren();
  for (let run = 0; run < runs; run++)
    execFileSync(process.execPath, args, { env: { ...process.env, ...env } });
  return (cpuOfChildren() - before) / runs;
}

/** The sides take turns. */
async function medians(...sides) {
  const times = sides.map(() => []);
  for (let round = 0; round < 5; round++)
    for (const [at, side] of sides.entries()) times[at].push(await side());
  return times.map((each) => percentiles(each).p50);
}

export async function start(_rig, report) {
  const released = join(await buildRelease(), "dist/src/cli/main.js");
  const [ours, theirs, help, bare] = await medians(
    () => cpuUntilReady(QUORATE),
    () => cpuUntilReady(released),
    () => cpuOfRun(QUORATE, "--help"),
    () => cpuOfRun("-e", "0"),
  );
  report.ratio("CPU until the example is served, over the release's", "gRPC", ours / theirs, { atMost: 0.5 });
  report.ratio("CPU of `quorate --help`, over that of `node -e 0`", "gRPC", help / bare, { atMost: 2 });
  report.note(
    `A start takes ${rounded(ours)} ms of CPU, and the release's ${rounded(theirs)} ms. ` +
      `\`quorate --help\` takes ${rounded(help)} ms, and \`node -e 0\` ${rounded(bare)} ms.`,
  );
}
