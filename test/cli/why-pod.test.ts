import assert from "node:assert/strict";
import { aFleetQuota, aQuota, aReporter, someNodes } from "../support/builders.js";
import { aProfile } from "../support/fleet-objects.js";
import { KUBE_PROGRAMS, startKube } from "../support/kube.js";
import { needs } from "../support/programs.js";
import { aStage } from "../support/stage.js";

describe("quorate why --pod, on a real API server", function () {
  this.timeout(90_000);
  needs(...KUBE_PROGRAMS);
  const stage = aStage();
  const labels = { pool: "a" };
  const FULL = [aQuota("a", { cpu: 10 }, { select: labels }), ...someNodes(2, { labels })];
  let kube;

  before(async () => {
    kube = await startKube({ crds: [], flags: ["--disable-admission-plugins=ServiceAccount"] });
    const containers = [{ name: "main", image: "main", resources: { limits: { cpu: 3 } } }];
    const specs = {
      pinned: { nodeSelector: labels },
      free: {},
      elsewhere: { nodeSelector: { pool: "b" } },
      running: { nodeName: "node-0" },
    };
    await kube.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } });
    for (const [name, spec] of Object.entries(specs))
      await kube.create({
        apiVersion: "v1",
        kind: "Pod",
        metadata: { namespace: "shop", name },
        spec: { containers, ...spec },
      });
  });
  after(() => kube?.stop());

  const why = ({ run }, pod, ...more) =>
    run(["why", "--pod", pod, ...more], { env: { KUBECONFIG: kube.kubeconfig } });

  it("names the quota that covers every node of the pod's, with a remedy that works", async () => {
    const service = await stage.service(FULL);
    const { code, stdout } = await why(service, "shop/pinned");
    assert.deepEqual(
      [code, ...stdout.trimEnd().split("\n")],
      [
        1,
        'The quotas in cluster "local" leave no room for any new node that pod "shop/pinned" could get.',
        "",
        'Quota "a" has too little room. It allows 10 cpu: 8 used, 0 reserved.',
        "  It covers every node that the pod could get.",
        "  The pod requests 3 cpu.",
        "  2 nodes (8 cpu)",
        "  → Raise the limit: kubectl edit capacityquota a",
        "  → Or remove nodes.",
      ],
    );
    await service.cluster.apply(aQuota("a", { cpu: 12 }, { select: labels }));
    assert.equal((await why(service, "shop/pinned")).code, 0);
  });

  it("names a fleet quota whose room is kept for a share that the pod's node would not be in", async () => {
    const keptFor = (share) =>
      aFleetQuota("a", { cpu: 16 }, { shares: [{ name: "kept", guaranteed: { cpu: 8 }, ...share }] });
    const service = await stage.fleet([aProfile("eu/prod")]);
    await service.fleet.watch("eu/prod");
    const elsewhere = aFleetQuota("eu", { cpu: 0 }, { clusters: { inventories: ["eu"] } });
    await service.fleet.hub.apply(elsewhere, aQuota("a", { cpu: 99 }), ...someNodes(2, { labels }));

    for (const share of [{ select: { pool: "b" } }, { clusters: { inventories: ["eu"] } }]) {
      await service.fleet.hub.apply(keptFor(share));
      const { code, stdout } = await why(service, "shop/pinned");
      assert.equal(code, 1);
      assert.match(stdout, /no room[^]*Fleet quota "a" has too little room[^]*guaranteed to "kept"/);
    }
    await service.fleet.hub.apply(keptFor({ select: labels }));
    assert.equal((await why(service, "shop/pinned")).code, 0);
  });

  it("says when a quota covers only some, or none", async () => {
    const service = await stage.service(FULL);
    const some = await why(service, "shop/free", "-o", "json");
    const { summary, findings } = JSON.parse(some.stdout);
    assert.deepEqual([some.code, findings.map(({ reason }) => reason)], [1, ["QuotaMayBlockPod"]]);
    assert.match(summary, /may keep pod "shop\/free" from a node/);
    assert.match(findings[0].details[0], /only some .*: those with pool=a/);

    const none = await why(service, "shop/elsewhere");
    assert.equal(none.code, 0);
    assert.match(none.stdout, /^No quota in cluster "local" stands between pod "shop\/elsewhere" and a node/);
  });

  it("gives no all-clear while a quota awaits its first verdict, or the cluster is stale", async () => {
    const service = await stage.service();
    await service.cluster.register(aReporter("slow"));
    await service.cluster.apply(aQuota("new", { nodes: 5 }));
    await service.cluster.mirror.reportError({ message: "nodes is forbidden", permanent: true });
    const { code, stdout } = await why(service, "shop/free", "-o", "json");
    assert.deepEqual(
      [code, JSON.parse(stdout).findings.map(({ reason }) => reason)],
      [1, ["SourceStale", "EditPending"]],
    );
  });

  it("answers for a pod that is scheduled, missing, forbidden or misspelt", async () => {
    const service = await stage.service(FULL);
    const cases = [
      [["shop/running"], 0, /already scheduled, on node "node-0"/],
      [["shop/gone"], 2, /context "test" at .* has no pod "shop\/gone"/],
      [
        ["shop/free", "--kubeconfig", kube.limitedKubeconfig],
        2,
        /may not read pod "shop\/free": .*cannot get/,
      ],
      [["free"], 2, /Use NAMESPACE\/NAME/],
    ];
    for (const [words, expected, text] of cases) {
      const { code, stdout, stderr } = await why(service, ...words);
      assert.match(stdout + stderr, text);
      assert.equal(code, expected);
    }
  });
});
