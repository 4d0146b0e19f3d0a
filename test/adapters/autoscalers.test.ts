import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { loadAll } from "js-yaml";
import { Quorate, SyncState, Validity } from "../../clients/typescript/index.js";
import { anAsk, aNode, aPolicy, textValues, TYPE, ZONE } from "../support/builders.js";
import { aCertificate } from "../support/certificates.js";
import { ALL_CRDS } from "../support/crds.js";
import { eventually } from "../support/eventually.js";
import { aCapiCluster, aMachineDeployment, aNamespace } from "../support/fleet-objects.js";
import { KUBE_PROGRAMS, pathOf, startKube } from "../support/kube.js";
import { NODE_CLAIMS, quotaObject } from "../support/kube-objects.js";
import { blocksOf, documentedWebhooks } from "../support/manual.js";
import { aSecret } from "../support/members.js";
import { aProxy } from "../support/plug-ins.js";
import { needs } from "../support/programs.js";
import { startRedis } from "../support/redis.js";
import { launch, quorate } from "../support/service.js";
import { anAutoscaler } from "../support/stand-ins/cluster-autoscaler.js";
import { aNewClaim, POOL, requirementsOn } from "../support/stand-ins/karpenter.js";
import { aProvider } from "../support/stand-ins/provider.js";

const CASE = "example.com/case";
const SIZES = { "c5.large": 2, "c5.xlarge": 4, "c5.2xlarge": 8, "c5.24xlarge": 96 };
const LARGE = { cpu: 2 };
const WANTED = 10;

describe("unmodified autoscalers, on a real API server that lists itself", function () {
  this.timeout(120_000);
  needs(...KUBE_PROGRAMS, "redis-server", "openssl");

  const stops = [];
  const keep = (part) => (stops.push(() => part.stop()), part);
  let folder, certificate, kube, redis, token, replicas, abandoned;

  const said = (running, field) =>
    running.until(() => JSON.parse(new RegExp(`^.*"${field}":.*$`, "m").exec(running.output())[0])[field]);

  async function aReplica(...flags) {
    const running = keep(
      launch([
        ...[
          "--kubeconfig",
          kube.kubeconfig,
          "--watch-members",
          "--redis",
          redis.url,
          "--redis-recovery",
          "1ms",
        ],
        ...["--tls-cert", certificate.certFile, "--tls-key", certificate.keyFile],
        ...["--webhook-listen", "127.0.0.1:0", "--webhook-key", join(folder, "key"), ...flags],
      ]),
    );
    const [webhooks, address] = [await said(running, "webhooks"), await said(running, "grpc")];
    const client = new Quorate({ address, tls: { ca: certificate.cert }, autoscaler: "caller" });
    keep({ stop: () => client.close() });
    return { running, webhooks, address, client, flags: ["--server", address, "--ca", certificate.certFile] };
  }

  /** The manual's manifests, with the webhooks dealt out among these replicas. */
  function configurationsFor(some) {
    let dealt = 0;
    const text = documentedWebhooks("karpenter", "cluster-api", "quotas");
    const filled = text.replaceAll("QUORATE/TOKEN", () => `${some[dealt++ % some.length].webhooks}/${token}`);
    return loadAll(filled.replaceAll("caBundle: CA", `caBundle: ${btoa(certificate.cert)}`));
  }

  const tryOut = (object) =>
    kube.call("POST", `${pathOf(object).replace(/\/[^/]+$/, "")}?dryRun=All`, object);
  const isRefusing = (object) => eventually(() => assert.rejects(tryOut(object), /denied the request/));
  const isAdmitting = (object) => eventually(() => tryOut(object));
  const labelsOf = (name) => ({ [TYPE]: "c5.large", [CASE]: name });
  const claimOf = (name, types = ["c5.large"], more = {}) =>
    aNewClaim(types, { pool: name, labels: { [CASE]: name }, ...more });
  const groupOf = (name, replicas = 0) =>
    aMachineDeployment(`eu/${name}`, {
      cluster: "hub",
      replicas,
      shape: { ...LARGE, labels: `${TYPE}=c5.large,${CASE}=${name}` },
    });
  const scale = (name, replicas) =>
    kube.call("PATCH", `${pathOf(groupOf(name))}/scale`, { spec: { replicas } });
  const usageOf = async (name, resource = "nodes") => {
    const { used, reserved } = (await replicas[0].client.getQuota({ name })).quota.usage;
    return [Number(used[resource]), Number(reserved[resource])];
  };
  const hasUsage = (name, usage, resource) =>
    eventually(async () => assert.deepEqual(await usageOf(name, resource), usage));

  async function limit(name, resources, selector = { [CASE]: name }) {
    await kube.create(quotaObject(name, resources, selector));
    for (const { client } of replicas)
      await eventually(async () => assert.ok((await client.getQuota({ name })).quota.usage));
  }

  /** A provider with one group for each of these cases, and an autoscaler that calls it through a proxy. */
  async function throughProxy(names, replica, mode) {
    const groups = names.map((id) => ({ id, labels: { ...labelsOf(id), group: id }, capacity: LARGE }));
    const provider = keep(await aProvider({ groups, makeNode: (node) => kube.create(node) }));
    const options = {
      server: replica?.address,
      provider: provider.address,
      tls: { ca: certificate.cert },
      ...mode,
    };
    const autoscaler = anAutoscaler({ address: (replica ? keep(await aProxy(options)) : provider).address });
    keep({ stop: () => autoscaler.close() });
    return autoscaler;
  }

  /** Four autoscalers that each add nodes, one at a time, until they have what they want or are refused. */
  async function race(name, autoscaler, client) {
    const unlessDenied = (call) =>
      call.then(
        () => true,
        (error) => assert.match(error.message, /denied the request: quota/),
      );
    const steps = [
      () => unlessDenied(kube.create(claimOf(name))),
      (count) => unlessDenied(scale(name, count)),
      async () => (await autoscaler.scaleUp(1, { among: [name] })).added > 0,
      async (count) => {
        const id = `${name}-${count}`;
        const asks = [anAsk(1, { labels: labelsOf(name), capacity: LARGE })];
        if (client && !(await client.reserve({ id, asks })).granted) return false;
        return kube.create(
          aNode(id, { labels: labelsOf(name), capacity: textValues(LARGE), reservation: id }),
        );
      },
    ];
    const grow = async (step) => {
      for (let count = 1; count <= WANTED && (await step(count)); count++);
    };
    await Promise.all(steps.map(grow));

    const counted = async (path) =>
      (await kube.call("GET", `${path}?labelSelector=${CASE}=${name}`)).items.length;
    return (
      (await counted(NODE_CLAIMS)) +
      (await counted("/api/v1/nodes")) +
      (await kube.get(groupOf(name))).spec.replicas
    );
  }

  async function prepare(name) {
    await Promise.all([limit(name, { nodes: 10 }, labelsOf(name)), kube.create(groupOf(name))]);
  }

  before(async () => {
    folder = mkdtempSync(join(tmpdir(), "quorate-"));
    stops.push(() => rmSync(folder, { recursive: true }));
    certificate = await aCertificate(folder);
    writeFileSync(join(folder, "key"), "a key that is long enough\n");
    [kube, redis] = await Promise.all([startKube({ crds: ALL_CRDS }).then(keep), startRedis().then(keep)]);
    await kube.apply(aNamespace("eu"), aCapiCluster("eu/hub"), aSecret("eu/hub", kube));
    await kube.create(
      ...Object.entries(SIZES).map(([type, cpu]) =>
        aNode(type, { labels: { [TYPE]: type }, capacity: textValues({ cpu }) }),
      ),
    );

    [, token] = (await quorate(["webhook-url", "local", "--webhook-key", join(folder, "key")])).stdout.split(
      "/",
    );
    replicas = await Promise.all([aReplica("--enforce", "eu/*"), aReplica("--enforce", "local")]);
    for (const { client } of replicas) {
      await eventually(
        async () =>
          assert.equal(
            (await client.getCluster({ cluster: "eu/hub" })).cluster.sync.state,
            SyncState.CURRENT,
          ),
        30_000,
      );
    }
    await limit("none", { nodes: 0 });
    await kube.apply(...configurationsFor(replicas));
    await Promise.all([claimOf("none"), groupOf("none", 1)].map(isRefusing));
  });

  after(async () => {
    for (const stop of stops.reverse()) await stop();
  });

  /** Two tests share one such claim, so that others can run while it expires. Either may come first, or alone. */
  const anAbandonedClaim = () => (abandoned ??= abandonClaim());

  async function abandonClaim() {
    const refusing = createServer(certificate, async (request, response) => {
      const review = await json(request);
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ ...review, response: { uid: review.request.uid, allowed: false } }));
    });
    await once(refusing.listen(0, "127.0.0.1"), "listening");
    keep({ stop: () => refusing.close().closeAllConnections() });
    const [, ours] = configurationsFor(replicas);
    const clientConfig = {
      ...ours.webhooks[0].clientConfig,
      url: `https://127.0.0.1:${refusing.address().port}`,
    };
    const later = {
      ...ours.webhooks[0],
      name: "later.example.com",
      clientConfig,
      objectSelector: { matchLabels: { [POOL]: "abandoned" } },
    };
    await kube.apply({ ...ours, metadata: { name: "later" }, webhooks: [later] });
    await limit("abandoned", { nodes: 1 });
    await isRefusing(claimOf("abandoned"));
    assert.deepEqual(await usageOf("abandoned"), [0, 0]);

    await assert.rejects(kube.create(claimOf("abandoned")), /later\.example\.com/);
    await hasUsage("abandoned", [0, 1]);
    const held = await usageOf("abandoned");
    const isFree = async () => assert.deepEqual(await usageOf("abandoned"), [0, 0]);
    const givenBack = eventually(isFree, 60_000);
    givenBack.catch(() => undefined);
    return { held, givenBack };
  }

  it("holds room for a claim that a later webhook refuses", async () => {
    assert.deepEqual((await anAbandonedClaim()).held, [0, 1]);
  });

  it("gives four autoscalers on two replicas exactly 10 nodes between them, in each of 20 runs", async () => {
    const names = Array.from({ length: 20 }, (_, run) => `run-${run}`);
    const autoscaler = await throughProxy(names, replicas[1], { whenUnavailable: "deny" });
    await Promise.all(names.map(prepare));
    for (const [run, name] of names.entries()) {
      assert.equal(await race(name, autoscaler, replicas[run % 2].client), 10, name);
      await eventually(async () =>
        assert.equal(
          (await usageOf(name)).reduce((used, reserved) => used + reserved),
          10,
        ),
      );
    }
  });

  it("narrows claims as upstream's CRD allows, and gives the room of a deleted one back at once", async () => {
    await limit("sizes", { cpu: 10 });
    await limit("zone", { nodes: 0 }, { [CASE]: "sizes", [ZONE]: "a" });
    const wide = (more) => claimOf("sizes", Object.keys(SIZES), more);
    await assert.rejects(kube.create(wide({ minValues: 4 })), /minValues asks for 4 values/);

    const both = await kube.create(wide({ zones: ["a", "b", "c"] }), wide());
    assert.deepEqual(
      both.map((claim) => requirementsOn(claim, ZONE)),
      [[["In", "b", "c"]], [["NotIn", "a"]]],
    );
    assert.deepEqual(both.map((claim) => requirementsOn(claim, TYPE)[0].join(" ")).sort(), [
      "In c5.2xlarge c5.large c5.xlarge",
      "In c5.large",
    ]);
    await hasUsage("sizes", [10, 0], "cpu");
    await kube.delete(...both);
    await hasUsage("sizes", [0, 0], "cpu");
  });

  it("lets a job's claim through on the last room, which its scheduler has reserved", async () => {
    await limit("job", { nodes: 1 });
    const asks = [anAsk(1, { labels: { [CASE]: "job" }, capacity: LARGE })];
    assert.ok((await replicas[1].client.reserve({ asks, claimable: true })).granted);
    await kube.create(claimOf("job"));
    await hasUsage("job", [1, 0]);
    await assert.rejects(
      kube.create(claimOf("job")),
      /quota \\"job\\" allows 1 nodes: 1 used, 0 reserved, 1 more asked for/,
    );
  });

  it("fails kubectl apply of a quota that a policy rejects; without the webhook it is stored and not enforced", async () => {
    const [{ client }] = replicas;
    await client.registerValidator({
      validator: aPolicy("no-memory", { allowedResources: ["nodes", "cpu"] }),
    });
    const bad = quotaObject("bad", { memory: "1Gi" }, { [CASE]: "bad" });
    await isRefusing(bad);
    await assert.rejects(
      kube.kubectl(["apply", "-f", "-"], bad),
      /denied the request: validator "no-memory" rejects it/,
    );

    await kube.delete(configurationsFor(replicas).at(-1));
    await eventually(() => kube.kubectl(["apply", "-f", "-"], bad));
    const { quota } = await eventually(() => client.getQuota({ name: "bad" }));
    assert.deepEqual([quota.latest.validity, quota.enforced], [Validity.INVALID, undefined]);
  });

  it("changes and refuses nothing in shadow mode, and why shows what it would have refused", async () => {
    const shadow = await aReplica();
    await kube.apply(...configurationsFor([shadow]));
    await Promise.all([claimOf("none"), groupOf("none", 1)].map(isAdmitting));
    await limit("shadow", { nodes: 0 }, labelsOf("shadow"));
    await kube.create(groupOf("shadow"));
    await eventually(async () =>
      assert.ok(
        (await shadow.client.getCluster({ cluster: "eu/hub" })).machineGroups.some(
          ({ name }) => name === "shadow",
        ),
      ),
    );

    assert.deepEqual(await (await throughProxy(["shadow"], shadow, { enforce: false })).scaleUp(2), {
      added: 2,
    });
    const asked = claimOf("shadow", Object.keys(SIZES));
    assert.deepEqual((await kube.create(asked))[0].spec.requirements, asked.spec.requirements);
    await kube.create(claimOf("shadow", undefined, { pool: "shadow-pool" }));
    await scale("shadow", 3);
    await hasUsage("shadow", [4, 3]);

    const { stdout } = await quorate(["why", ...shadow.flags, "--timeout", "10s"]);
    assert.equal(stdout.match(/shadow.* asked in a dry run for .*quota "?shadow/g)?.length, 3, stdout);
    await kube.apply(...configurationsFor(replicas));
    await Promise.all([claimOf("none"), groupOf("none", 1)].map(isRefusing));
    await shadow.running.stop();
  });

  it("has given back within a minute the room of the claim that was refused later", async () => {
    await (
      await anAbandonedClaim()
    ).givenBack;
    const [claim] = await kube.create(claimOf("abandoned", undefined, { pool: "next" }));
    await kube.delete(claim);
  });

  it("gets a node by each step of the runbook, with Redis down and with the whole service down", async () => {
    await prepare("down");
    const autoscaler = await throughProxy(["down"], replicas[0]);
    const pool = {
      apiVersion: "karpenter.sh/v1",
      kind: "NodePool",
      metadata: { name: "default" },
      spec: { template: { spec: { ...claimOf("down").spec, requirements: [] } } },
    };
    const fromPool = async () =>
      claimOf("down", undefined, {
        labels: { [CASE]: "down", ...(await kube.get(pool)).spec.template.metadata?.labels },
      });
    const [bypassPool, bypassNamespace, ...ignoreFailures] = blocksOf("docs/runbook.md", "sh").filter(
      (block) => block.startsWith("kubectl"),
    );
    const follow = async (block) => {
      for (const line of block.trim().split("\n"))
        await kube.kubectl(line.replaceAll("'", "").split(" ").slice(1));
    };

    let size = 0;
    const attempts = [async () => kube.create(await fromPool()), () => scale("down", ++size)];
    const isBlocked = async () => {
      await kube.apply(pool, aNamespace("eu"));
      for (const attempt of attempts)
        await eventually(() => assert.rejects(attempt(), /failed calling webhook/));
    };
    for (const outage of [
      () => redis.stop(),
      () => Promise.all(replicas.map(({ running }) => running.stop())),
    ]) {
      await kube.apply(...configurationsFor(replicas));
      await outage();
      await isBlocked();
      assert.deepEqual(await autoscaler.scaleUp(1), { added: 1 });
      await follow(bypassPool);
      await attempts[0]();
      await follow(bypassNamespace);
      await eventually(attempts[1]);

      await isBlocked();
      assert.equal((await scale("down", 0)).spec.replicas ?? 0, 0);
      for (const block of ignoreFailures) await follow(block);
      for (const attempt of attempts) await eventually(attempt, 20_000);
    }
    for (const { running } of replicas) assert.ok(!running.output().includes(token));
  });

  it("lets the same four take 40 with the service out of the way", async () => {
    await kube.delete(...configurationsFor(replicas));
    await kube.create(quotaObject("alone", { nodes: 10 }, labelsOf("alone")), groupOf("alone"));
    await isAdmitting(claimOf("alone"));
    assert.equal(await race("alone", await throughProxy(["alone"])), 40);
  });
});
