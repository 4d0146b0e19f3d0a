// The loss of Redis and of every replica at once, and the way back through `quorate backup` and `quorate restore`.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../support/eventually.js";
import { quorate } from "../support/service.js";
import { now } from "./history.js";
import { nextGrant } from "./progress.js";
import { releaseAgain } from "./workload/autoscalers.js";

export async function loseAllAndRestore({ deployment, replica, history, chance, administrator }) {
  /** A warning counts as a failure, since a backup that has one may be older than its command. */
  const run = (args, input) =>
    eventually(async () => {
      const server = ["--server", replica.service.addresses.grpc];
      const options = { input, main: replica.main, timeout: history.timeoutMs };
      const { code, stdout, stderr } = await quorate([...args, ...server], options);
      assert.deepEqual({ code, stderr }, { code: 0, stderr: "" });
      return stdout;
    }, history.timeoutMs);

  const began = now();
  const backup = await run(["backup", "-"]);
  const saved = now();
  await Promise.all([nextGrant(history), sleep(chance.between(0, 1000))]);

  // A new ledger promises nothing about the old one's grants and verdicts until it has the backup.
  await deployment.outOfReach(async () => {
    await Promise.all(deployment.replicas.map((each) => each.kill()));
    await (await deployment.primary()).call("FLUSHALL");
    const lost = now();
    await Promise.all(deployment.replicas.map((each) => each.start()));
    // The clusters may be read before the restore, or after it.
    if (chance.oneIn(2)) await sleep(chance.between(0, 2000));
    await run(["restore", "-"], backup);
    history.record("restored", { began, saved, lost });
  });

  const undone = history.events.filter(({ type, time }) => type === "released" && time > began);
  await history.within("the releases", Promise.all(undone.map((each) => releaseAgain(administrator, each))));
  return true;
}
