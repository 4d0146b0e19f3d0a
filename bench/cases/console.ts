// The overview in Chromium, with 1,000 clusters, 2,000 quotas of which a tenth are full, and 50,000 nodes from files. It is
// usable once its findings and its table are drawn, in a new window with nothing cached. Then 100 reservations a second
// are made or released, while a filter is typed and cleared. A key's delay lasts until the frame after it is drawn.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { CapacityService } from "../../src/gen/quorate/v1/capacity_pb.js";
import { anAsk } from "../../test/support/builders.js";
import { launchBrowser, panelOf, says } from "../../test/support/browser.js";
import { aProfile } from "../../test/support/fleet-objects.js";
import { quotaObject } from "../../test/support/kube-objects.js";
import { cpuOf, percentiles } from "../support/measure.js";
import { aLeanNode } from "../support/objects.js";
import { rounded } from "../support/report.js";
import { range } from "../support/rig.js";
import { ID, wireTo } from "../support/wire.js";

const NAMES = range(1000, (at) => `inventory-${Math.floor(at / 10)}/cluster-${at}`);
const [SECONDS, CHANGES_A_SECOND] = [20, 100];

function aFleet(rig) {
  const [flag, folder] = rig.manifests(NAMES.map((name) => aProfile(name)));
  NAMES.forEach((name, at) => {
    const quotas = [
      quotaObject("nodes", { nodes: at % 5 === 0 ? 50 : 60 + (at % 90) }),
      quotaObject("size", { cpu: 500 + at, memory: "4Ti" }),
    ];
    mkdirSync(join(folder, "members", name), { recursive: true });
    writeFileSync(
      join(folder, "members", name, "all.json"),
      JSON.stringify([...quotas, ...range(50, aLeanNode)]),
    );
  });
  return [flag, folder];
}

async function keepChanging(wire) {
  const { reserve, releaseReservation } = CapacityService.method;
  const pairs = NAMES.filter((_, at) => at % 5 !== 0).map((cluster) => [
    wire.prepare(reserve, { cluster, id: ID, autoscaler: "bench", asks: [anAsk(1)] }),
    wire.prepare(releaseReservation, { cluster, id: ID }),
  ]);
  const begun = performance.now();
  await Promise.all(
    range((SECONDS * CHANGES_A_SECOND) / 2, async (turn) => {
      const [grant, release] = pairs[turn % pairs.length];
      await setTimeout((2000 * turn) / CHANGES_A_SECOND);
      assert.ok((await grant(String(turn))).decode().granted);
      await setTimeout(300);
      await release(String(turn));
    }),
  );
  return (1000 * SECONDS * CHANGES_A_SECOND) / (performance.now() - begun);
}

/** It runs in the page. */
function noteKeyDelays() {
  globalThis.delays = [];
  const note = ({ timeStamp }) => globalThis.delays.push(performance.now() - timeStamp);
  globalThis.addEventListener("keydown", (key) =>
    globalThis.requestAnimationFrame(() => globalThis.setTimeout(note, 0, key)),
  );
}

export async function webConsole(rig, report) {
  const [redis, browser] = await Promise.all([rig.redis(), launchBrowser()]);
  rig.keep({ stop: () => browser.close() });
  const service = await rig.serve(...redis.flags, ...aFleet(rig));

  let page;
  const times = [];
  for (let turn = 0; turn < 6; turn++) {
    await page?.close();
    page = await browser.newPage();
    const begun = performance.now();
    await page.goto(`http://${service.addresses.http}/ui/`);
    await Promise.all([".finding", ".table"].map((part) => page.waitForSelector(part)));
    // The first is for the members that are still being read.
    if (turn > 0) times.push(performance.now() - begun);
    else await page.getByText("of 2,000 enforced").waitFor({ timeout: 300_000 });
  }
  await says(page.getByRole("main"), /Full quotas 200 of 2,000 enforced/);

  await page.evaluate(`{ const __name = (it) => it; (${noteKeyDelays})() }`);
  await page.getByLabel("Quota or cluster").focus();
  let perSecond;
  const cpu = cpuOf([service.pid]);
  const changing = keepChanging(rig.keep(wireTo(service.addresses))).then((rate) => (perSecond = rate));
  for (let turn = 0; perSecond === undefined; turn++) {
    await page.keyboard.press(turn % 8 < 4 ? "size"[turn % 8] : "Backspace");
    await Promise.race([setTimeout(100), changing]);
  }
  const share = (cpuOf([service.pid]) - cpu) / (SECONDS * 1000);
  await says(page.getByRole("status"), /Live/);
  await panelOf(page, "Quotas").getByRole("table").waitFor();

  const [usable, delays] = [percentiles(times), percentiles(await page.evaluate("delays"))];
  report.measured("Connect", { "The overview is usable": usable, "A key is answered": delays });
  report.ratio("The console's overview is usable: median, in ms", "gRPC", usable.p50, { atMost: 2000 });
  report.ratio("A key is answered under 100 changes a second: p99, in ms", "gRPC", delays.p99, {
    atMost: 200,
  });
  report.note(
    `There were ${rounded(perSecond)} changes a second, and the service took ${rounded(100 * share)}% of a core.`,
  );
}
