import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Quorate } from "../../clients/typescript/index.js";
import { anAsk } from "../support/builders.js";
import { aCertificate } from "../support/certificates.js";
import { eventually } from "../support/eventually.js";
import { KUBE_PROGRAMS, LIMITED_USER, pathOf, startKube } from "../support/kube.js";
import { nodeObjects, NODES, quotaObject, QUOTAS } from "../support/kube-objects.js";
import { aNodePool, NODE_POOLS } from "../support/node-pools.js";
import { needs } from "../support/programs.js";
import { launch, quorate } from "../support/service.js";

describe("--publish-limits, on a real API server", function () {
  this.timeout(90_000);
  needs(...KUBE_PROGRAMS, "openssl");
  const POOL = aNodePool("default");
  let folder, certificate, kube, running, client;

  before(async () => {
    folder = mkdtempSync(join(tmpdir(), "quorate-"));
    certificate = await aCertificate(folder);
    writeFileSync(join(folder, "types.yaml"), "- { name: small, capacity: { cpu: 2, memory: 4Gi } }");
    kube = await startKube({ crds: ["CapacityQuota", "NodePool"] });
  });
  after(async () => {
    await kube?.stop();
    rmSync(folder, { recursive: true });
  });
  afterEach(async () => {
    await stop();
    for (const path of [QUOTAS, NODE_POOLS, NODES]) await kube.call("DELETE", path);
  });

  async function start({ enforce = "local", kubeconfig = kube.kubeconfig } = {}) {
    running = launch([
      ...["--kubeconfig", kubeconfig, "--publish-limits", "--enforce", enforce],
      ...["--webhook-listen", "127.0.0.1:0", "--instance-types", join(folder, "types.yaml")],
      ...["--tls-cert", certificate.certFile, "--tls-key", certificate.keyFile],
    ]);
    const address = await running.until(() => /"grpc":"([^"]+)"[^]*"msg":"ready"/.exec(running.output())[1]);
    client = new Quorate({ address, tls: { ca: certificate.cert } });
  }
  const stop = () => (client?.close(), running?.stop());
  const hasLimits = (limits, pool = POOL) =>
    eventually(async () => assert.deepEqual((await kube.get(pool)).spec.limits ?? {}, limits));
  const problems = async () => (await client.getCluster({})).cluster.problems;
  const trims = async () => (await kube.call("GET", `${QUOTAS}?labelSelector=quorate.dev/trim`)).items;
  const trimmed = {
    id: "Part_1",
    asks: [anAsk(5, { labels: { pool: "a" }, minCount: 1 })],
    trim: { selector: { matchLabels: { pool: "a" } }, excluded: [{ matchLabels: { pool: "b" } }] },
  };

  it("follows the room, touches nothing else of a pool, and goes with the quota or a bypass", async () => {
    const quota = quotaObject("q", { nodes: 10, cpu: 30 });
    const [other] = await kube.create(aNodePool("other"), POOL, quota);
    await start();
    await hasLimits({ nodes: "10", cpu: "30" });
    await kube.create(...nodeObjects("n", 3));
    await hasLimits({ nodes: "7", cpu: "24" }, other);
    const { limits, ...rest } = (await kube.get(other)).spec;
    assert.deepEqual(rest, other.spec);

    const bypass = { spec: { template: { metadata: { labels: { "quorate.dev/bypass": "true" } } } } };
    await kube.call("PATCH", pathOf(other), bypass);
    await hasLimits({}, other);
    await hasLimits(limits);
    await kube.delete(quota);
    await hasLimits({});
  });

  it("withdraws limits and trims during `quorate bypass`, and publishes them again after it", async () => {
    await kube.create(POOL, quotaObject("q", { nodes: 3 }));
    await start();
    await client.reserve(trimmed);
    const isPublished = async (limits, trimCount) => {
      await hasLimits(limits);
      await eventually(async () => assert.equal((await trims()).length, trimCount));
    };
    await isPublished({ nodes: "0" }, 2);
    await client.startBypass({ duration: "10m", reason: "test" });
    await isPublished({}, 0);
    await client.endBypass({});
    await isPublished({ nodes: "0" }, 2);
  });

  it("records a denial for a pod whose Event came before the room was used up", async () => {
    await kube.create(POOL, quotaObject("q", { nodes: 2 }));
    await kube.call("POST", "/api/v1/namespaces/default/events", {
      metadata: { name: "waiting" },
      involvedObject: { kind: "Pod", namespace: "default", name: "web" },
      ...{ reason: "FailedScheduling", source: { component: "karpenter" }, lastTimestamp: new Date() },
      message: "Failed to schedule pod, node limits have been exhausted for nodepool (NodePool=default)",
    });
    await start();
    await running.until(() => assert.match(running.output(), /watching events/));
    // The new figure shows that a round has seen the Event while there was room.
    await kube.call("PATCH", `${QUOTAS}/q`, { spec: { limits: { resources: { nodes: 1 } } } });
    await hasLimits({ nodes: "1" });
    const denied = async () => {
      const groups = [];
      for await (const { group } of client.listDenials({})) groups.push(group);
      return groups;
    };
    assert.deepEqual(await denied(), []);

    await client.reserve({ id: "last", asks: [anAsk(1)] });
    await eventually(async () => assert.deepEqual(await denied(), ["default"]));
    await kube.call("DELETE", "/api/v1/namespaces/default/events");
  });

  it("shares spec.limits with a user's server-side apply, and leaves a key that the user takes", async () => {
    const apply = (limits) =>
      kube.kubectl(
        ["apply", "--server-side", "--force-conflicts", "-f", "-"],
        aNodePool("default", { limits }),
      );
    await apply({ memory: "1Ti" });
    await kube.create(quotaObject("q", { nodes: 10, cpu: 30 }));
    await start();
    await hasLimits({ memory: "1Ti", nodes: "10", cpu: "30" });
    await kube.kubectl(
      ["diff", "--server-side", "-f", "-"],
      aNodePool("default", { limits: { memory: "1Ti" } }),
    );

    // The same value makes two owners, and another takes the key over.
    await apply({ nodes: "10", cpu: "1000" });
    await kube.create(...nodeObjects("n", 1));
    await eventually(async () => {
      const said = (await problems()).map(
        ({ reason, message }) => `${reason} ${/of (\d+ \w+)/.exec(message)[1]}`,
      );
      assert.deepEqual(said.sort(), ["NodePoolLimitInTheWay 10 nodes", "NodePoolLimitInTheWay 1000 cpu"]);
    });
    await hasLimits({ nodes: "10", cpu: "1000" });
    await apply(undefined);
    await hasLimits({ nodes: "9", cpu: "28" });
    await eventually(async () => assert.deepEqual(await problems(), []));
  });

  it("removes its last key from a spec.limits that the user has applied empty", async () => {
    await kube.kubectl(["apply", "--server-side", "-f", "-"], aNodePool("default", { limits: {} }));
    const [quota] = await kube.create(quotaObject("q", { nodes: 10 }));
    await start();
    await hasLimits({ nodes: "10" });
    await kube.delete(quota);
    await hasLimits({});
  });

  it("publishes a trim until it is renewed, and takes it for no quota of a user's", async () => {
    await kube.create(quotaObject("q", { nodes: 4 }), ...nodeObjects("n", 1, { pool: "a" }));
    await start();
    assert.equal((await client.reserve(trimmed)).reservation.trimReady, false);
    const published = await eventually(async () => {
      const items = await trims();
      assert.deepEqual(
        items.map(({ spec }) => spec.limits.resources),
        [{ nodes: 4 }, { nodes: 0 }],
      );
      return items;
    });

    const valid = {
      type: "Valid",
      status: "True",
      reason: "Fine",
      message: "",
      lastTransitionTime: "2026-01-01T00:00:00Z",
    };
    for (const each of published)
      await kube.call("PATCH", `${pathOf(each)}/status`, { status: { conditions: [valid] } });
    await eventually(async () => assert.ok((await client.reserve(trimmed)).reservation.trimReady));
    assert.deepEqual(
      (await client.getInventory()).quotas.map(({ name }) => name),
      ["q"],
    );
    await client.renewReservation({ id: trimmed.id });
    await eventually(async () => assert.deepEqual(await trims(), []));
  });

  for (const [how, undo] of [
    [
      "quorate unpublish",
      async () => assert.equal((await quorate(["unpublish", "--kubeconfig", kube.kubeconfig])).code, 0),
    ],
    ["a service that does not enforce the cluster", () => start({ enforce: "eu/*" })],
  ]) {
    it(`leaves all as it is when the service stops, until ${how} removes just that`, async () => {
      const lookalike = quotaObject("quorate-trim-mine", { nodes: 4 });
      await kube.create(lookalike, aNodePool("default", { limits: { cpu: "7" } }));
      await start();
      await client.reserve(trimmed);
      await hasLimits({ cpu: "7", nodes: "0" });
      await eventually(async () => assert.equal((await trims()).length, 2));
      await stop();
      await hasLimits({ cpu: "7", nodes: "0" });

      await undo();
      await hasLimits({ cpu: "7" });
      await eventually(async () => assert.deepEqual(await trims(), []));
      assert.ok(await kube.get(lookalike));
    });
  }

  it("names each missing right as a problem on the cluster, and goes on granting", async () => {
    const reading = { apiGroups: ["*"], resources: ["*"], verbs: ["get", "list", "watch"] };
    const mostly = { ...reading, apiGroups: ["", "autoscaling.x-k8s.io"] };
    const hasProblem = (pattern) =>
      eventually(
        async () => assert.match((await problems()).map(({ message }) => message).join(), pattern),
        30_000,
      );
    await kube.allow(LIMITED_USER, "quorate", [mostly]);
    await kube.create(quotaObject("q", { nodes: 4 }), POOL);
    await start({ kubeconfig: kube.limitedKubeconfig });
    await hasProblem(/allow the verb "list" on "nodepools.karpenter.sh"/);
    await kube.allow(LIMITED_USER, "quorate", [reading]);
    await hasProblem(/allow the verb "patch" on "nodepools.karpenter.sh"/);
    assert.ok((await client.reserve({ asks: [anAsk(1)] })).granted);

    await kube.allow(LIMITED_USER, "quorate", [
      reading,
      { ...reading, resources: ["nodepools"], verbs: ["patch"] },
    ]);
    await hasProblem(/^$/);
    await hasLimits({ nodes: "3" });
  });
});
