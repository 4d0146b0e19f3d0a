import assert from "node:assert/strict";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { Mode } from "../../src/gen/quorate/v1/finding_pb.js";
import { EventKind } from "../../src/gen/quorate/v1/history_pb.js";
import { admissionOf, listTypes } from "../support/admission.js";
import { anAsk, aPolicy, aQuota, someNodes } from "../support/builders.js";
import { aCluster, QUIET } from "../support/cluster.js";
import { withHistory } from "../support/history.js";
import { aNewClaim } from "../support/stand-ins/karpenter.js";

const cluster = "local";
const kinds = [EventKind.REFUSAL_EPISODE];

async function episodesOf(history) {
  await history.record();
  return (await history.api.listEvents({ kinds })).events.map(({ time, episode }) => {
    const { autoscaler, resource, shadow, ongoing, denialCount, largestAsk, endTime } = episode;
    const minutes = (timestampMs(endTime) - timestampMs(time)) / 60_000;
    return { autoscaler, resource, shadow, ongoing, denialCount, largestAsk, minutes };
  });
}

describe("the history of events", () => {
  it("has edits with their authors, verdicts, bypasses and nodes without a reservation, latest first", async () => {
    const hub = await aCluster([aQuota("all", { nodes: 4 }), ...someNodes(1, {}, "old")]);
    const history = await withHistory(hub);
    const raised = aQuota("all", { nodes: 6 }, { generation: 2 });
    await admissionOf(hub, { meters: history.meters }).quota(raised, {
      userInfo: { username: "the-editor" },
    });
    await hub.apply(raised);
    await hub.api.registerValidator({ validator: aPolicy("picky", { allowedResources: ["nodes"] }) });
    await hub.apply(aQuota("all", { cpu: 6 }, { generation: 3 }));
    await hub.api.startBypass({ cluster: "*", duration: { seconds: 600n }, reason: "=drill" });
    await hub.apply(...someNodes(5));
    await hub.api.endBypass({ cluster: "*" });
    await history.record();
    await hub.delete("CapacityQuota", "all");
    await history.record();

    const { events } = await history.api.listEvents({});
    assert.deepEqual(events.map(({ message }) => message).reverse(), [
      "Generation 2 is enforced, with nodes=6, in place of nodes=4.",
      'Generation 3 is rejected by "picky".',
      "A bypass began, for 10m: =drill",
      "node-0, node-1, node-2 and 2 more came without a reservation.",
      "The bypass was ended early.",
      "It was deleted, and had nodes=6.",
    ]);
    assert.equal(events.at(-1).actor, "the-editor");

    const paged = [];
    let pageToken = "";
    do {
      const page = await history.api.listEvents({ pageSize: 2, pageToken });
      paged.push(...page.events);
      pageToken = page.nextPageToken;
    } while (pageToken);
    assert.deepEqual(paged, events);
    assert.equal((await history.api.listEvents({ quota: "all" })).events.length, 4);
  });

  it("folds denials into an episode until ten minutes pass without one, and logs each once", async () => {
    const hub = await aCluster([aQuota("all", { cpu: 8 }), ...someNodes(1)]);
    const lines = [];
    const history = await withHistory(hub, { log: { ...QUIET, info: (fields) => lines.push(fields) } });
    const ask = (count, more) =>
      history.api.reserve({ cluster, id: "r", autoscaler: "a", asks: [anAsk(count)], ...more });
    for (const count of [2, 5, 3]) await ask(count);
    await ask(50, { dryRun: true });
    await history.pass(9);
    await ask(2);
    await history.record();
    await history.handOver();
    await history.pass(11);
    await ask(2);
    await ask(4, { dryRun: true, plugIn: { name: "expander", mode: Mode.SHADOW } });

    const same = { autoscaler: "a", resource: "cpu" };
    assert.deepEqual(await episodesOf(history), [
      { ...same, shadow: false, ongoing: true, denialCount: 1, largestAsk: 8, minutes: 0 },
      { ...same, shadow: true, ongoing: true, denialCount: 1, largestAsk: 16, minutes: 0 },
      { ...same, shadow: false, ongoing: false, denialCount: 4, largestAsk: 20, minutes: 9 },
    ]);
    assert.deepEqual(
      lines.map(({ mode }) => mode),
      ["enforced", "enforced", "shadow"],
    );
    const [{ enforcedEpisodes, shadowEpisodes, coveringLimit }] = (await history.api.listQuotaReports({}))
      .reports;
    assert.deepEqual([enforcedEpisodes, shadowEpisodes, coveringLimit], [2, 1, 24]);
  });

  for (const enforce of [[], ["*"]]) {
    it(`counts each refused claim of a burst once, ${enforce.length > 0 ? "enforced" : "in shadow mode"}`, async () => {
      const hub = await aCluster([aQuota("all", { nodes: 3 })]);
      await listTypes(hub, { small: { cpu: 2 } });
      const history = await withHistory(hub);
      const admission = admissionOf(hub, { enforce, meters: history.meters });
      const admitted = [];
      for (let count = 0; count < 5; count++) {
        admitted.push((await admission.claim(aNewClaim(["small"]))).claim);
        // The informer shows the first, which must then not count twice.
        if (count === 1) await hub.apply(admitted[0]);
      }
      await admission.claim(aNewClaim(["small"]), { dryRun: true });

      const [{ shadow, denialCount }, ...more] = await episodesOf(history);
      assert.deepEqual([shadow, denialCount, more], [enforce.length === 0, 2, []]);
      assert.equal(admitted.filter(Boolean).length, shadow ? 5 : 3);
    });
  }
});
