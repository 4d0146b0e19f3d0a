import assert from "node:assert/strict";
import { create } from "@bufbuild/protobuf";
import { ExplainRequestSchema } from "../../src/gen/quorate/v1/capacity_pb.js";
import { Mode, Severity } from "../../src/gen/quorate/v1/finding_pb.js";
import { HOUR, MINUTE, SECOND } from "../../src/model/limits.js";
import { capacityService } from "../../src/rpc/services/capacity.js";
import { admissionOf, listTypes } from "../support/admission.js";
import { anAsk, aNode, aQuota, aReporter, someNodes, TYPE, ZONE } from "../support/builders.js";
import { aCluster, refuses } from "../support/cluster.js";
import { withMethods } from "../support/faulty-store.js";
import { aFleet } from "../support/fleet.js";
import { aCapiCluster, aMachineDeployment, aProfile } from "../support/fleet-objects.js";
import { anotherReplica } from "../support/replicas.js";
import { aNewClaim } from "../support/stand-ins/karpenter.js";

const explain = ({ api }, request = {}) => api.explain({ cluster: "local", ...request });

/** Such as "ERROR QuotaFull cpus". */
async function found(cluster, request) {
  const { findings } = await explain(cluster, request);
  return findings.map(({ severity, reason, quota }) => `${Severity[severity]} ${reason} ${quota}`.trim());
}

describe("Explain", () => {
  it("puts the worst first, and a quota that was run into before one that is only full", async () => {
    const cluster = await aCluster([
      aQuota("a-full", { nodes: 1 }, { select: { pool: "a" } }),
      aQuota("b-small", { cpu: 6 }, { select: { pool: "b" } }),
      aQuota("c-banned", { nodes: 0 }, { select: { pool: "c" } }),
      aNode("a", { labels: { pool: "a" } }),
    ]);
    await cluster.reserve(anAsk(2, { labels: { pool: "b" } }));
    await cluster.pass(2 * MINUTE, { unseen: true });
    assert.deepEqual(await found(cluster), [
      "CRITICAL SourceStale",
      "ERROR QuotaFull b-small",
      "WARNING QuotaFull a-full",
    ]);

    await cluster.pass(HOUR);
    assert.deepEqual(
      [await found(cluster), (await explain(cluster)).denials],
      [["WARNING QuotaFull a-full"], []],
    );
  });

  it("blames a limit that only the sum of a denial's asks exceeds, until they all fit", async () => {
    const cluster = await aCluster([aQuota("all", { nodes: 10 })]);
    await cluster.reserve([anAsk(6), anAsk(6, { capacity: { cpu: 8 } })]);
    assert.deepEqual(await found(cluster), ["ERROR QuotaFull all"]);
    await cluster.apply(aQuota("all", { nodes: 12 }));
    assert.deepEqual(await found(cluster), []);
  });

  it("stops blaming a quota once a refused claim's smallest type fits", async () => {
    const cluster = await aCluster([aQuota("cpus", { cpu: 1 })]);
    await listTypes(cluster, { c2: { cpu: 2 }, c16: { cpu: 16 } });
    await admissionOf(cluster).claim(aNewClaim(["c2", "c16"]));
    assert.deepEqual(await found(cluster), ["ERROR QuotaFull cpus"]);
    await cluster.apply(aQuota("cpus", { cpu: 2 }));
    assert.deepEqual(await found(cluster), []);
  });

  it("does not count a claim that rules a zone out among the holders of that zone's quota", async () => {
    const inA = { [ZONE]: "a" };
    const cluster = await aCluster([
      aQuota("all", { nodes: 9 }),
      aQuota("zone-a", { nodes: 1 }, { select: inA }),
      aNode("a", { labels: inA }),
    ]);
    const claim = aNewClaim(["c2"]);
    claim.spec.requirements.push({ key: ZONE, operator: "NotIn", values: ["a"] });
    assert.equal((await admissionOf(cluster).claim(claim)).refusal, undefined);
    const holdersOf = async (quota) =>
      (await explain(cluster, { quota })).findings[0].holders.map(({ kind }) => kind.case);
    assert.deepEqual(
      [await holdersOf("zone-a"), await holdersOf("all")],
      [["nodes"], ["nodes", "reservation"]],
    );
  });

  it("orders holders by their amount, and offers to release the largest reservation", async () => {
    const cluster = await aCluster([
      aQuota("cpus", { cpu: 90 }),
      ...someNodes(5, { labels: { [TYPE]: "c4" } }),
    ]);
    await cluster.reserve(anAsk(3, { capacity: { cpu: 2 } }), { id: "many" });
    await cluster.reserve(anAsk(1, { capacity: { cpu: 64 } }), { id: "large" });
    const [{ holders, remedies }] = (await explain(cluster)).findings;
    assert.deepEqual(
      holders.map(({ kind, instanceType, amounts }) => `${kind.value.id ?? instanceType} ${amounts.cpu}`),
      ["large 64", "c4 20", "many 6"],
    );
    assert.deepEqual(
      remedies.map(({ command }) => command.join(" ")),
      ["kubectl edit capacityquota cpus", "quorate release large"],
    );
  });

  it("names the flag for a type of unknown size, while claims are refused for it", async () => {
    const cluster = await aCluster([aQuota("cpus", { cpu: 8 })]);
    await admissionOf(cluster).claim(aNewClaim(["new"]));
    const [{ reason, group, remedies }] = (await explain(cluster)).findings;
    assert.deepEqual([reason, group], ["InstanceTypeUnknown", "default"]);
    assert.match(remedies[0].description, /--instance-types$/);
    await cluster.pass(5 * MINUTE);
    assert.deepEqual(await found(cluster), []);
  });

  it("says that an ask waits for a pending quota exactly when Reserve does", async () => {
    const cluster = await aCluster([], { loading: true });
    await cluster.register(aReporter("slow"));
    await cluster.apply(aQuota("old", { nodes: 5 }, { select: { pool: "a" } }));
    await cluster.confirm();
    const ask = anAsk(1, { labels: { pool: "a" } });
    await refuses(cluster.reserve(ask), "QUOTA_PENDING");
    assert.deepEqual(
      [await found(cluster, { ask }), await found(cluster, { ask: anAsk(1) })],
      [["ERROR QuotaPending old"], []],
    );
  });

  it("keeps to one quota if asked, and refuses what is not there or malformed", async () => {
    const cluster = await aCluster([aQuota("full", { nodes: 1 }), aQuota("roomy", { nodes: 2 }), aNode("a")]);
    assert.deepEqual(await found(cluster, { quota: "roomy" }), ["INFO QuotaHasRoom roomy"]);
    await refuses(explain(cluster, { quota: "none" }), "QUOTA_NOT_FOUND");
    await refuses(explain(cluster, { cluster: "eu/none" }), "CLUSTER_NOT_FOUND");
    await refuses(explain(cluster, { ask: anAsk(0) }), "INVALID_FIELD", /^ask.count/);
  });

  it("counts the findings that it leaves off", async () => {
    const quotas = Array.from({ length: 501 }, (_, at) => aQuota(`q${at}`, { nodes: 1 }));
    const { findings, findingCount } = await explain(await aCluster([aNode("a"), ...quotas]));
    assert.deepEqual([findings.length, findingCount], [500, 501]);
  });

  it("reports a store that answers reads but takes no writes, and blames no source for it", async () => {
    let isFull = false;
    const wrap = (store) =>
      withMethods(store, {
        append: (...all) => (isFull ? Promise.reject(new Error("OOM")) : store.append(...all)),
      });
    const cluster = await aCluster([], { wrap });
    isFull = true;
    await refuses(cluster.reserve(anAsk(1)), "STORE_UNAVAILABLE");
    cluster.clock.time += 2 * MINUTE;
    assert.deepEqual(await found(cluster), ["CRITICAL StoreUnavailable"]);
    isFull = false;
    await cluster.confirm();
    assert.deepEqual(await found(cluster), []);
  });

  it("shows a tenant its own clusters, and another inventory's scale-up and validator without their names", async () => {
    const fleet = await aFleet([
      aProfile("eu/ours"),
      aProfile("secret/other"),
      aCapiCluster("secret/alias"),
      aMachineDeployment("secret/workers", { cluster: "alias", replicas: 2 }),
    ]);
    await fleet.watch("secret/alias", [], { identity: "one" });
    const ours = await fleet.watch("eu/ours", [aQuota("all", { nodes: 2 })], { identity: "one" });
    await ours.register(aReporter("judge", { cluster: "secret/*" }));

    const visibility = { sees: (scope) => scope.startsWith("eu/") };
    const answer = await capacityService(fleet.ledger, { maxSurge: 0 }).explain(
      create(ExplainRequestSchema),
      { caller: { identity: "tenant" }, visibility },
    );
    assert.deepEqual(
      answer.findings.map(({ cluster, reason }) => `${cluster} ${reason}`),
      ["eu/ours QuotaFull", "eu/ours EditPending"],
    );
    assert.deepEqual(
      answer.findings[0].holders.map(({ kind, count }) => [kind.case, count]),
      [["scaleUp", 2]],
    );
    assert.doesNotMatch(
      JSON.stringify(answer, (_, each) => (typeof each === "bigint" ? "" : each)),
      /secret|workers/,
    );
  });

  it("tells every replica when a plug-in last called, without a commit, and forgets it after a week", async () => {
    const cluster = await aCluster();
    const other = await anotherReplica(cluster);
    const call = (name) =>
      cluster.api.checkCapacity({ cluster: "local", asks: [anAsk(1)], plugIn: { name, mode: Mode.SHADOW } });
    const heard = async () =>
      (await explain(other)).clusters[0].plugIns.map(({ name, mode, time }) => [
        name,
        Mode[mode],
        Number(time.seconds) * SECOND,
      ]);

    const { state } = cluster.ledger;
    await call("proxy");
    cluster.clock.time += 10 * SECOND;
    await Promise.all(["proxy", "made-up"].map(call));
    assert.deepEqual(await heard(), [["proxy", "SHADOW", cluster.clock.time]]);
    assert.equal(cluster.ledger.state, state);

    cluster.clock.time += 7 * 24 * HOUR;
    assert.deepEqual([await heard(), (await cluster.store.notes()).size], [[], 0]);
  });
});
