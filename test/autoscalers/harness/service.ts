// Quorate as the manual installs it: the built program with its webhooks, and the plug-ins beside an autoscaler.
import assert from "node:assert/strict";
import { loadAll } from "js-yaml";
import { Quorate, SyncState } from "../../../clients/typescript/index.js";
import { aCertificate } from "../../support/certificates.js";
import { QUOTAS, quotaObject } from "../../support/kube-objects.js";
import { documentedWebhooks } from "../../support/manual.js";
import { runPlugIn } from "../../support/plug-ins.js";
import { startRedis } from "../../support/redis.js";
import { launch, quorate } from "../../support/service.js";
import { aBalancer } from "./balancer.js";
import { CATALOGUE } from "./instance-types.js";

const KEY = "a key that is long enough\n";
const webhookPaths = new Map();

/** Watches `hub` and every member that it lists, and enforces in them all. */
export async function startService(world, hub, { replicas: count = 1, maxSurge = 0, flags = [] } = {}) {
  const certificate = await aCertificate(world.folder);
  const keyFile = world.write("webhook-key", KEY);
  const redis = count > 1 && world.keep("redis", await startRedis());
  const tls = ["--tls-cert", certificate.certFile, "--tls-key", certificate.keyFile];
  const args = [
    ...["--kubeconfig", hub.kube.kubeconfig, "--enforce", "*", "--publish-limits", ...tls],
    ...["--webhook-listen", "127.0.0.1:0", "--webhook-key", keyFile, "--max-surge", String(maxSurge)],
    ...["--instance-types", world.write("catalogue.json", CATALOGUE), ...flags],
    ...(redis ? ["--redis", redis.url, "--redis-recovery", "1ms"] : []),
  ];

  async function aReplica(_, index) {
    const running = world.keep(`quorate ${index}`, launch(args));
    const said = (field) =>
      running.until(() => JSON.parse(new RegExp(`^.*"${field}":.*$`, "m").exec(running.output())[0])[field]);
    return { running, webhooks: await said("webhooks"), address: await said("grpc") };
  }
  const replicas = await Promise.all(Array.from({ length: count }, aReplica));
  const hooks = replicas.map(({ webhooks }) => webhooks);
  const front = count > 1 ? world.keep("balancer", await aBalancer(hooks)).address : hooks[0];
  const address = replicas.map((replica) => replica.address).join(",");
  const aimAt = ({ name }) => ["--server", address, "--ca", certificate.certFile, "--cluster", name];
  const [installed, plugIns] = [[], []];

  function clientFor({ name }) {
    const client = new Quorate({
      address: address.split(","),
      cluster: name,
      autoscaler: "caller",
      tls: { ca: certificate.cert },
    });
    world.keep("client", { stop: () => client.close() });
    return client;
  }

  async function pathsOf({ name }) {
    // Every story has the same key, so the command runs once for each name.
    if (!webhookPaths.has(name))
      webhookPaths.set(name, quorate(["webhook-url", name, "--webhook-key", keyFile]));
    const { code, stdout, stderr } = await webhookPaths.get(name);
    assert.equal(code, 0, stderr);
    return stdout.trim().split("\n");
  }

  return {
    certificate,
    clientFor,

    /** Applies these files of deploy/manifests/webhooks, and waits until the cluster's quotas are in force. */
    async guard(cluster, webhooks) {
      const paths = await pathsOf(cluster);
      const pathFor = (hook) => paths.find((path) => path.replace(`/${cluster.name}`, "").endsWith(hook));
      const text = documentedWebhooks(...webhooks, "quotas")
        .replace(/QUORATE\/TOKEN([^"]+)/g, (_, hook) => front + pathFor(hook))
        .replaceAll("caBundle: CA", `caBundle: ${btoa(certificate.cert)}`);
      await cluster.kube.apply(...loadAll(text));
      installed.push(() => cluster.kube.delete(...loadAll(text)));

      const client = clientFor(cluster);
      await cluster.until(async () =>
        assert.equal((await client.getCluster({})).cluster.sync.state, SyncState.CURRENT),
      );
      for (const { metadata } of (await cluster.kube.call("GET", QUOTAS)).items)
        await cluster.until(async () =>
          assert.ok((await client.getQuota({ name: metadata.name })).quota.usage),
        );
      // The webhook for quotas was applied last, so once it refuses, the others are in place.
      const malformed = quotaObject("malformed", { nodes: 1 }, { "not a key": "" });
      await cluster.until(() =>
        assert.rejects(cluster.kube.call("POST", `${QUOTAS}?dryRun=All`, malformed), /denied the request/),
      );
    },

    /** Runs `quorate proxy` or `quorate expander` for a cluster's autoscaler, and gives its address. */
    async plugIn(cluster, command, more) {
      const own = [...aimAt(cluster), "--enforce", "--when-unavailable", "deny"];
      const running = await runPlugIn(command, [...own, ...(command === "expander" ? tls : []), ...more]);
      plugIns.push(running);
      return cluster.keep(command, running).address;
    },

    /** What `quorate why -o json` says. */
    why: (cluster) =>
      cluster.until(async () => {
        const { stdout, stderr } = await quorate(["why", ...aimAt(cluster), "-o", "json"]);
        assert.notEqual(stdout, "", stderr || "quorate why did not end in time");
        return JSON.parse(stdout);
      }),

    /** The processes that have taken the lease. */
    leaseHolders: () =>
      replicas.map(({ running }) => running).filter((running) => running.output().includes("took the lease")),

    stop: () => Promise.all(replicas.map(({ running }) => running.stop("SIGTERM"))),
    stopPlugIns: () => Promise.all(plugIns.map((running) => running.stop("SIGTERM"))),
    removeWebhooks: () => Promise.all(installed.splice(0).map((remove) => remove())),
  };
}
