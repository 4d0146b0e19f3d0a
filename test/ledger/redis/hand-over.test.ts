import assert from "node:assert/strict";
import { Kind } from "../../../src/gen/quorate/v1/feed_pb.js";
import { HOUR } from "../../../src/model/limits.js";
import { aNode, aQuota } from "../../support/builders.js";
import { refused } from "../../support/clients.js";
import { eventually } from "../../support/eventually.js";
import { readFeed, summary } from "../../support/feed.js";
import { scratchFolder } from "../../support/folder.js";
import { aRig, cluster, editRecord, held, logged, TIMEOUT, preloading, reserve } from "./rig.js";

describe("the lease, between real replicas", function () {
  this.timeout(90_000);
  const rig = aRig();
  const elsewhere = scratchFolder();
  let redis;
  beforeEach(async () => (redis = await rig.redis()));

  const validatorsOf = async ({ validator }) =>
    (await validator.listValidators({})).validators.map(({ name }) => name);

  it("passes from a paused holder, which commits none of its old news when it wakes", async () => {
    // It has files of its own, so that what it knows can be out of date.
    elsewhere.write("quota.json", aQuota("all", { nodes: 10 }));
    const sleeper = await rig.replica(redis, { source: ["--manifests", elsewhere.path()] });
    const successor = await rig.replica(redis);
    const { cursor } = await reserve(successor, "a");

    sleeper.process.child.kill("SIGSTOP");
    elsewhere.write("node.json", aNode("long-gone"));
    rig.folder.write("node.json", aNode("new"));
    await logged(successor, /took the lease[^]*read the manifests/);
    sleeper.process.child.kill("SIGCONT");
    await logged(sleeper, /the lease is over/);

    rig.folder.write("last.json", aNode("last"));
    const isLast = ({ changes }) => changes.some(({ object }) => object.value.name === "last");
    const messages = await readFeed(sleeper.feed, { cursor, kinds: [Kind.NODE, Kind.QUOTA] }, isLast);
    assert.deepEqual(
      messages.flatMap(({ changes }) => changes.map(summary)),
      ["ADDED node new", "ADDED node last"],
    );
  });

  it("is not stolen by a replica whose clock is a minute fast, which later expires nothing early", async () => {
    const holder = await rig.replica(redis);
    const fast = await rig.replica(redis, preloading("fast-clock"));
    const [, itsTime] = /"time":"(.+?)"/.exec(fast.process.output());
    assert.ok(Date.parse(itsTime) > Date.now());
    await reserve(holder, "lasting", 1, { ttl: { seconds: 55n } });
    await reserve(fast, "brief", 1, { ttl: { nanos: 1e6 } });
    assert.doesNotMatch(fast.process.output(), /took the lease/);

    await holder.stop("SIGTERM");
    await logged(fast, /took the lease[^]*read the manifests/);
    await eventually(async () => assert.deepEqual(await held(fast), ["lasting"]), TIMEOUT);
  });

  it("decides whose file of validators counts", async () => {
    const naming = (name) => ({ args: ["--validators", elsewhere.write(name, [{ name, policy: {} }])] });
    const old = await rig.replica(redis, naming("old"));
    const next = await rig.replica(redis, naming("new"));
    assert.deepEqual(await validatorsOf(next), ["old"]);

    await old.stop("SIGTERM");
    await eventually(async () => assert.deepEqual(await validatorsOf(next), ["new"]));
  });

  it("grants nothing from an hour-old ledger until the cluster has been read again", async () => {
    await (await rig.replica(redis)).stop("SIGTERM");
    // Redis's clock cannot be set, so the ledger is aged instead.
    await editRecord(redis, "confirmation", { time: Date.now() - HOUR });
    rig.setQuota({ nodes: 2 }, { generation: 2 });

    const apiServer = await rig.proxyTo(redis);
    apiServer.refuse();
    const kubeconfig = elsewhere.write("kubeconfig", {
      clusters: [{ name: "away", cluster: { server: `https://${apiServer.address}` } }],
      users: [{ name: "away", user: { token: "none" } }],
      contexts: [{ name: "away", context: { cluster: "away", user: "away" } }],
      "current-context": "away",
    });
    const cutOff = await rig.replica(redis, { source: ["--kubeconfig", kubeconfig] });
    await logged(cutOff, /took the lease/);
    const connected = await rig.replica(redis);
    for (const replica of [cutOff, connected])
      await refused(reserve(replica, "a", 10), "Unavailable", "CLUSTER_NOT_CURRENT", /STALE/);

    await cutOff.stop("SIGTERM");
    assert.equal((await eventually(() => reserve(connected, "a", 10))).granted, false);
    assert.equal((await connected.quota.getQuota({ cluster, name: "all" })).quota.enforced.number, 2n);
  });
});
