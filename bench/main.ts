// `npm run bench [-- CASE...]`: the service beside what its users would use instead.
import { admission } from "./cases/admission.js";
import { webConsole } from "./cases/console.js";
import { cost, repricing } from "./cases/cost.js";
import { eligibility } from "./cases/eligibility.js";
import { feed } from "./cases/feed.js";
import { fleet } from "./cases/fleet.js";
import { grants } from "./cases/grants.js";
import { karpenter } from "./cases/karpenter.js";
import { members } from "./cases/members.js";
import { largest } from "./cases/largest.js";
import { memory } from "./cases/memory.js";
import { quotas } from "./cases/quotas.js";
import { reads } from "./cases/reads.js";
import { redis } from "./cases/redis.js";
import { size } from "./cases/size.js";
import { start } from "./cases/start.js";
import { Report } from "./support/report.js";
import { Rig } from "./support/rig.js";

const CASES = {
  reads,
  grants,
  quotas,
  redis,
  admission,
  karpenter,
  cost,
  repricing,
  size,
  fleet,
  feed,
  eligibility,
  memory,
  console: webConsole,
  members,
  largest,
  start,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES);
const unknown = names.find((name) => !Object.hasOwn(CASES, name));
if (unknown) throw new Error(`there is no case "${unknown}"; they are ${Object.keys(CASES).join(", ")}`);

// The servers and connections do not keep the process alive by themselves.
const alive = setInterval(() => undefined, 60_000);
const report = new Report();
for (const name of names) {
  console.error(`Measuring ${name}...`);
  const rig = new Rig();
  try {
    await CASES[name](rig, report);
  } catch (error) {
    // The other cases take too long to be lost.
    console.error(error);
    report.note(`**The case "${name}" failed.**`);
    process.exitCode = 1;
  }
  await rig.stop();
}
clearInterval(alive);
console.log(String(report));
