// Two real replicas on Redis, a script of demand, and a lease holder that is killed half-way.
import assert from "node:assert/strict";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { Mode } from "../../src/gen/quorate/v1/finding_pb.js";
import { aRig, cluster, reservePatiently, TIMEOUT } from "../ledger/redis/rig.js";
import { collect } from "../support/clients.js";
import { someNodes } from "../support/builders.js";
import { eventually } from "../support/eventually.js";
import { quorate } from "../support/service.js";

const SHADOW = { dryRun: true, plugIn: { name: "expander", mode: Mode.SHADOW } };

describe("a shadow run", function () {
  this.timeout(120_000);
  const rig = aRig();

  it("is reported as the script ran it, across a killed lease holder", async () => {
    const redis = await rig.redis();
    const args = ["--report-label", "team"];
    const holder = await rig.replica(redis, { args });
    const other = await rig.replica(redis, { args });
    const soon = (check) => eventually(check, TIMEOUT);
    const feed = collect((options) => other.feed.watch({ cluster }, options));
    rig.keep({ stop: feed.cancel });
    const report = async () => (await other.history.listQuotaReports({})).reports[0];
    async function scaleTo(count) {
      const items = someNodes(count, { labels: { team: "web" } });
      rig.folder.write("nodes.json", { apiVersion: "v1", kind: "List", items });
      await soon(async () =>
        assert.equal((await other.inventory.listNodes({ cluster })).nodes.length, count),
      );
    }

    await soon(async () => assert.ok(await report()));
    await scaleTo(8);
    await reservePatiently(holder, "a", 5, SHADOW);
    await reservePatiently(other, "b", 50, { dryRun: true });
    await soon(async () => assert.equal((await report()).shadowEpisodes, 1));
    await scaleTo(13);
    await holder.stop();
    await reservePatiently(other, "c", 2, SHADOW);
    await scaleTo(3);
    await scaleTo(0);

    // The feed has when the ledger saw each node come and go.
    const nodeChanges = () =>
      feed.messages.flatMap(({ changes }) => changes).filter(({ object }) => object.case === "node");
    await soon(() => assert.equal(nodeChanges().length, 26));
    const times = nodeChanges().map(({ type, time }) => [type === 1 ? -1 : 1, timestampMs(time)]);
    const nodeMs = times.reduce((sum, [sign, time]) => sum + sign * time, 0);
    const { rows } = await soon(async () => {
      const answer = await other.history.listShowback({ label: "team" });
      assert.ok(timestampMs(answer.endTime) >= times.at(-1)[1]);
      return answer;
    });
    assert.ok(
      Math.abs(rows[0].nodeHours * 3600_000 - nodeMs) <= 26,
      `${rows[0].nodeHours} hours, of ${nodeMs} ms`,
    );
    const { use, shadowEpisodes, enforcedEpisodes, coveringLimit } = await report();
    assert.deepEqual(
      [use.limit, use.peak, shadowEpisodes, enforcedEpisodes, coveringLimit],
      [10, 13, 1, 0, 15],
    );
    const [{ episode }] = (await other.history.listEvents({})).events;
    assert.deepEqual([episode.denialCount, episode.largestAsk], [2, 5]);
    assert.equal(
      (holder.process.output() + other.process.output()).split("an episode of refusals began").length,
      2,
    );

    const run = async (words) =>
      (await quorate([...words.split(" "), "--server", other.addresses.grpc, "--timeout", "10s"])).stdout;
    assert.match(await run("report --since 7d"), /local +all +nodes +10 +13 +[\d.]+ +\d+s +0 +1 +15 +\d+s/);
    assert.match(await run("report --by team -o csv"), /^team,node_hours,cpu_hours,.*\nweb,0\.\d+,0\.\d+,/);
    assert.match(
      await run("history quota all --since 1h"),
      /^nodes\n13 \| +[:#]+\n[^]*\n 0 \+\?+-?!+-?\n[^]*would have been refused 2 times/,
    );
    const metrics = await (await fetch(`http://${other.addresses.http}/metrics`)).text();
    assert.match(metrics, /quorate_refusals_total\{cluster="local",quota="all",mode="shadow"\} 1\n/);
  });
});
