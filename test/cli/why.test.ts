import assert from "node:assert/strict";
import { admissionOf } from "../support/admission.js";
import { anAsk, aPolicy, aQuota, aReporter, someNodes, TYPE } from "../support/builders.js";
import { aProfile } from "../support/fleet-objects.js";
import { listening } from "../support/listening.js";
import { quorate } from "../support/service.js";
import { aStage } from "../support/stage.js";

describe("quorate why", () => {
  const stage = aStage();
  const labels = { [TYPE]: "c5.large" };
  const limit = (resources) => aQuota("c5", resources, { select: labels });

  /** Its exit code and lines, without the times and the address, which differ from run to run. */
  async function why({ run, address }) {
    const { code, stdout, stderr } = await run("why");
    assert.equal(stderr, "");
    return [
      code,
      ...stdout
        .replaceAll(address, "SERVER")
        .replace(/\b\d+[smh]\b/g, "TIME")
        .trimEnd()
        .split("\n"),
    ];
  }

  it("says so when nothing is wrong", async () => {
    assert.deepEqual(await why(await stage.service([limit({ nodes: 10 })])), [
      0,
      'Nothing is in the way. Cluster "local" is current and has 1 quota, all valid and none full.',
      "If it is not growing, look at the autoscaler's own limits and at the cloud's.",
    ]);
  });

  it("names a full quota, who holds it and who was denied, with a cure that works", async () => {
    const service = await stage.service([
      limit({ nodes: 10 }),
      ...someNodes(4, { labels }),
      ...someNodes(3, {}, "other"),
    ]);
    await service.cluster.reserve(anAsk(6, { labels }), {
      id: "up-1",
      autoscaler: "karpenter",
      group: "web",
    });
    await service.cluster.reserve(anAsk(1), { id: "elsewhere" });
    await service.cluster.reserve(anAsk(2, { labels }), { autoscaler: "cas" });

    assert.deepEqual(await why(service), [
      1,
      'Quota "c5" is full. It allows 10 nodes: 4 used, 6 reserved.',
      '  6 c5.large reserved by karpenter (web) as "up-1", expiring in TIME',
      "  4 nodes of type c5.large",
      "  → Raise the limit: kubectl edit capacityquota c5",
      "  → Or give back room that is not needed: quorate release up-1 --server SERVER",
      "",
      "Latest denials:",
      '  TIME ago, cas asked for 2 c5.large: quota "c5" allows 10 nodes: 0 left, 2 asked for',
    ]);
    await service.run("release up-1");
    assert.equal((await why(service))[0], 0);
  });

  it("names a quota that is not full, but too full for what was asked", async () => {
    const service = await stage.service([limit({ memory: "100Gi" })]);
    await service.cluster.reserve(anAsk(1, { labels, capacity: { memory: "256Gi" } }));
    const { code, stdout } = await service.run("why -o json");
    assert.deepEqual(
      [code, JSON.parse(stdout).findings.map(({ reason, cause }) => [reason, cause])],
      [1, [["QuotaFull", 'Quota "c5" has too little room. It allows 100Gi memory: 0 used, 0 reserved.']]],
    );
  });

  it("names a validator that an edit waits for, with a cure that works", async () => {
    const service = await stage.service([limit({ nodes: 10 })]);
    await service.cluster.register(aReporter("old-autoscaler"));
    await service.cluster.apply(limit({ nodes: 20 }));

    const lines = await why(service);
    assert.deepEqual(lines.toSpliced(2, 1), [
      1,
      'Generation 2 of quota "c5" waits for "old-autoscaler".',
      `  Generation 1 stays enforced: nodes=10 for ${TYPE}=c5.large.`,
      '  → Start "old-autoscaler".',
      "  → Or remove it, if it is gone for good: quorate validator delete old-autoscaler --cluster '*' --server SERVER",
    ]);
    assert.match(lines[2], /old-autoscaler: .+, for TIME$/);
    await service.run("validator delete old-autoscaler --cluster *");
    assert.deepEqual(await service.cluster.standing("c5"), ["VALID", 2]);
  });

  it("names who rejected an edit and why, and what is enforced instead", async () => {
    const service = await stage.service([limit({ nodes: 10 })]);
    const rules = [{ expression: "!('cpu' in object.spec.limits.resources)", message: "count nodes only" }];
    await service.cluster.register(aPolicy("karpenter", { rules }, { cluster: "local" }));
    await service.cluster.apply(limit({ cpu: 20 }));

    assert.deepEqual(await why(service), [
      1,
      'Generation 2 of quota "c5" is rejected by "karpenter".',
      "  karpenter: count nodes only",
      `  Generation 1 stays enforced: nodes=10 for ${TYPE}=c5.large.`,
      "  → Fix the quota: kubectl edit capacityquota c5",
      "  → Or change or remove the validator, if it is wrong: quorate validator delete karpenter --server SERVER",
    ]);
  });

  it("names a stale source and what it complains of", async () => {
    const service = await stage.service([limit({ nodes: 10 })]);
    await service.cluster.mirror.reportError({ message: "nodes is forbidden", permanent: true });
    assert.deepEqual(await why(service), [
      1,
      'Cluster "local" has been stale for TIME, so nothing is granted.',
      "  nodes is forbidden",
      "  → Restore the service's access to the cluster's API server, or to its manifests; it then recovers by itself.",
    ]);
  });

  it("names a source that has not been read yet", async () => {
    const [code, cause] = await why(await stage.service([], { loading: true }));
    assert.equal(code, 1);
    assert.match(cause, /has not been read through yet/);
  });

  it("covers every cluster with -A, and says how each is enforced and which pattern matches none", async () => {
    const { fleet } = await stage.fleet([aProfile("eu/prod")]);
    await fleet.watch("eu/prod", [aQuota("all", { nodes: 1 }), ...someNodes(1)]);
    const enforce = ["eu/*", "us/prdo"];
    admissionOf(fleet, { enforce }).gate.hearFrom("nodeclaims", "eu/prod");
    const { addresses, stop } = await listening(fleet.hub, {
      enforce,
      webhookListen: { host: "127.0.0.1", port: 0 },
    });
    const address = addresses.grpc;
    const run = (words) => quorate([words, "-A", "--server", address, "--timeout", "10s"]);
    const [lines, { cluster }] = await Promise.all([
      why({ run, address }),
      stage.client(address).getCluster({}),
    ]).finally(stop);

    assert.deepEqual(lines, [
      1,
      'eu/prod: Quota "all" is full. It allows 1 nodes: 1 used, 0 reserved.',
      "  1 node",
      "  → Raise the limit, in eu/prod: kubectl edit capacityquota all",
      "  → Or remove nodes.",
      "",
      'local: the service is set to enforce "us/prdo", which matches no cluster',
      "  → Correct the service's --enforce to one of these names, or to INVENTORY/*: quorate get clusters --server SERVER",
      "",
      'Cluster "eu/prod" is enforced. Last heard from: the nodeclaims webhook TIME ago.',
      'Cluster "local" is in shadow mode. No webhook or plug-in has been heard from.',
    ]);
    assert.deepEqual(
      cluster.problems.map(({ reason }) => reason),
      ["EnforceUnmatched"],
    );
  });

  it("keeps to a screen or so, however much is wrong", async () => {
    const quotas = Array.from({ length: 40 }, (_, at) => aQuota(`quota-${at}`, { nodes: 1 }));
    const lines = await why(await stage.service([...quotas, ...someNodes(1)]));
    assert.ok(lines.length <= 40, lines.join("\n"));
    assert.equal(lines.at(-1), "  and 30 more causes");
  });
});
