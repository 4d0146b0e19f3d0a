// The command line against the installed charts, with nothing but a kubeconfig: --context, and doctor.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { crdOf } from "../support/crds.js";
import { eventually } from "../support/eventually.js";
import { quotaObject } from "../support/kube-objects.js";
import { LIMITED_USER, pathOf } from "../support/kube.js";
import { aNodePool } from "../support/node-pools.js";
import { startProcess } from "../support/processes.js";
import { cleanEnvironment, QUORATE, quorate } from "../support/service.js";
import { aNewClaim } from "../support/stand-ins/karpenter.js";
import { startKubelet } from "./kubelet.js";

const TYPE = "node.kubernetes.io/instance-type";
const MEMBER = ["--cluster", "eu/prod", "--cluster-context", "member"];
const CONFIGURATION = "admissionregistration.k8s.io/v1";

const named = (apiVersion, kind, name, namespace = undefined) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
});
const aPoolOf = (...types) => aNodePool("web", { oneOf: { [TYPE]: types } });

export function describeReaching(installed) {
  let hub, member, kubelet, KUBECONFIG;
  const run = (...words) => quorate([...words, "--timeout", "10s"], { env: { KUBECONFIG } });

  async function doctor(...words) {
    const { code, stdout, stderr } = await run("doctor", "-o", "json", ...words);
    assert.equal(stderr, "");
    const { checks } = JSON.parse(stdout);
    const failures = checks.filter(({ status }) => status === "failed");
    assert.equal(code, failures.length > 0 ? 1 : 0);
    assert.ok(failures.every(({ remedy }) => remedy));
    return { checks, failures: failures.map(({ check, message }) => `${check}: ${message}`).join("\n") };
  }

  /** API servers take a moment to notice a change to roles or webhooks. */
  const finds = (pattern, ...words) =>
    eventually(async () => assert.match((await doctor(...words)).failures, pattern), 40_000);

  /** Breaks an object until the end of the test. */
  async function edit(kube, object, change) {
    const stored = await kube.get(object);
    const changed = structuredClone(stored);
    change(changed);
    repairs.push(() => kube.apply(stored));
    await kube.apply(changed);
  }
  const repairs = [];

  describe("through a kubeconfig", () => {
    before(async () => {
      const { folder, host } = installed();
      ({ hub, member } = installed());
      const deployment = await hub.get(named("apps/v1", "Deployment", "quorate", "quorate"));
      kubelet = await startKubelet(hub, deployment, host, folder);

      const files = { hub: hub.kubeconfig, member: member.kubeconfig, limited: hub.limitedKubeconfig };
      KUBECONFIG = Object.entries(files)
        .map(([name, file]) => {
          writeFileSync(
            join(folder, `${name}.json`),
            readFileSync(file, "utf8").replaceAll('"test"', `"${name}"`),
          );
          return join(folder, `${name}.json`);
        })
        .join(":");
      await member.installCrd(crdOf("NodePool"));
      await member.apply(aPoolOf("small", "large"));
    });
    afterEach(async () => {
      for (const repair of repairs.splice(0).reverse()) await repair();
    });
    after(() => kubelet?.stop());

    it("lists quotas in one step, as the kubeconfig's user", async () => {
      const { code, stdout, stderr } = await run("--context", "hub", "get", "quotas", "-A");
      assert.deepEqual([code, stderr], [0, ""]);
      assert.match(stdout, /eu\/prod +general/);

      const bypass = await run("--context=hub", "bypass", "--for", "1m", "--reason", "test", "-o", "json");
      assert.equal(JSON.parse(bypass.stdout).bypass.actor, "admin");
      assert.equal((await run("bypass", "--end", "--context", "hub")).code, 0);
    });

    it("takes a token of the chart's account when the service wants another audience", async () => {
      const { pod } = kubelet;
      const [container] = pod.spec.containers;
      const args = [...container.args, "--token-audience=https://localhost"];
      const metadata = { ...pod.metadata, name: "a-first" };
      const picky = { ...pod, metadata, spec: { ...pod.spec, containers: [{ ...container, args }] } };
      repairs.push(() => hub.call("DELETE", `${pathOf(picky)}?gracePeriodSeconds=0`));
      await hub.apply(picky);

      const { stdout } = await run(
        "--context",
        "hub",
        "bypass",
        "--for",
        "1m",
        "--reason",
        "test",
        "-o",
        "json",
      );
      assert.equal(JSON.parse(stdout).bypass.actor, "system:serviceaccount:quorate:quorate-cli");
      assert.equal((await run("--context", "hub", "bypass", "--end")).code, 0);
    });

    it("goes on watching when the port-forward breaks", async () => {
      const words = [QUORATE, "--context", "hub", "watch", "--timeout", "10s"];
      const watching = startProcess(process.execPath, words, { env: cleanEnvironment({ KUBECONFIG }) });
      repairs.push(() => watching.stop());
      let count = 0;
      const shows = (stem) =>
        watching.until(async () => {
          await hub.create(quotaObject(`${stem}-${count++}`, { nodes: 100 }));
          assert.match(watching.output(), new RegExp(stem));
        });
      await shows("before-cut");
      kubelet.cut();
      await shows("after-cut");
    });

    it("opens the console, for reads from the console alone", async () => {
      const words = [QUORATE, "--context", "hub", "ui", "--no-open"];
      const running = startProcess(process.execPath, words, { env: cleanEnvironment({ KUBECONFIG }) });
      repairs.push(() => running.stop());
      const url = await running.until(() => /http:\S+/.exec(running.output())[0]);
      const post = (path, headers) =>
        fetch(new URL(`/quorate.v1.${path}`, url), {
          method: "POST",
          headers: { "content-type": "application/json", ...headers },
          body: "{}",
        });

      assert.match(await (await fetch(url)).text(), /<title>Quorate/);
      const listsQuotas = async () =>
        assert.match(await (await post("QuotaService/ListQuotas")).text(), /eu\/prod/);
      await listsQuotas();
      kubelet.cut();
      await eventually(listsQuotas);

      for (const path of ["CapacityService/Reserve", "AdminService/StartBypass", "AdminService/Backup"])
        assert.match(await (await post(path)).text(), /only what the console reads/);
      assert.equal((await post("QuotaService/ListQuotas", { origin: "http://127.0.0.1:1" })).status, 403);
      const [rebound] = await once(get(url, { headers: { host: "example.com" } }), "response");
      assert.equal(rebound.resume().statusCode, 403);
    });

    it("says why it cannot get through", async () => {
      await hub.allow(LIMITED_USER, "looking", [
        { apiGroups: [""], resources: ["services", "configmaps", "pods"], verbs: ["get", "list"] },
      ]);
      const cases = [
        [["--context", "member"], /context "member" .* has no Service "quorate\/quorate"/],
        [
          ["--service", "quorate/quorate-redis"],
          /has no ready pod behind the Service "quorate\/quorate-redis"/,
        ],
        [["--context", "limited"], /403; you need "get" and "create" on pods\/portforward/],
        [["--context", "hub", "--ca", hub.caFile], /cannot forward a port .* --ca FILE/],
        [
          ["--context", "hub", "--server", "127.0.0.1:1"],
          /'--context <name>' cannot be used with .*--server/,
        ],
      ];
      for (const [words, text] of cases) {
        const { code, stderr } = await run("get", "quotas", ...words);
        assert.match(stderr, text);
        assert.equal(code, 2);
      }
    });

    it("has doctor pass a sound hub and member, and change nothing", async () => {
      const [ofHub, ofMember] = [await doctor(), await doctor(...MEMBER)];
      const notOk = ({ checks }) =>
        checks.filter(({ status }) => status !== "ok").map(({ message }) => message);
      assert.deepEqual(notOk(ofHub), ["The cluster has no NodePool."]);
      assert.deepEqual(notOk(ofMember), []);
      assert.equal(ofHub.checks.filter(({ message }) => message.endsWith("answers a dry run.")).length, 5);
      assert.doesNotMatch(
        await hub.kubectl(["get", "capacityquotas,nodeclaims,machinedeployments", "-A", "-o=json"]),
        /doctor/,
      );

      const { code, stderr } = await run("doctor", "--cluster", "eu/prod");
      assert.match(stderr, /is not the cluster "eu\/prod"; give its --cluster-context/);
      assert.equal(code, 2);
    });

    it("judges a real request as usual, even if it has doctor's annotation", () => {
      const claim = aNewClaim(["large"]);
      claim.metadata.annotations = { "quorate.dev/doctor": "scale" };
      return assert.rejects(member.create(claim), /denied the request: quota/);
    });

    it("has doctor find a missing right", async () => {
      const role = named("rbac.authorization.k8s.io/v1", "ClusterRole", "quorate-member");
      await edit(member, role, ({ rules }) =>
        rules.find(({ resources }) => resources[0] === "events").verbs.pop(),
      );
      await finds(/^rights: ".*:quorate-member" may not patch events.$/, ...MEMBER);
    });

    it("has doctor find a type that the catalogue lacks", async () => {
      repairs.push(() => member.apply(aPoolOf("small")));
      await member.apply(aPoolOf("small", "huge"));
      await finds(/^catalogue: NodePool "web" .*: huge.$/, ...MEMBER);
    });

    /** Without its annotations, the service does not put it right. */
    const editWebhook = (kube, kind, name, change) =>
      edit(kube, named(CONFIGURATION, `${kind}WebhookConfiguration`, name), (configuration) => {
        configuration.metadata.annotations = {};
        change(configuration.webhooks[0], configuration);
      });

    it("has doctor find a wrong token that failurePolicy Ignore hides", async () => {
      await editWebhook(member, "Mutating", "quorate-nodeclaims", (webhook) => {
        webhook.failurePolicy = "Ignore";
        webhook.clientConfig.url = webhook.clientConfig.url.replace(/\w+(?=\/admission)/, "wrong");
      });
      await finds(
        /^webhooks: .* narrowing NodeClaims is configured, but a dry run went past it.$/,
        ...MEMBER,
      );
    });

    it("has doctor find a wrong authority, and show no token", async () => {
      await editWebhook(hub, "Validating", "quorate-scale", ({ clientConfig }) => {
        clientConfig.caBundle = readFileSync(hub.caFile, "base64");
      });
      await finds(/^webhooks: .* scale-ups was not reached: .*\/TOKEN\/admission.*x509.*$/);
    });

    it("has doctor find a member that calls under another cluster's name", async () => {
      const ofHub = await hub.get(named(CONFIGURATION, "ValidatingWebhookConfiguration", "quorate-quotas"));
      await editWebhook(member, "Validating", "quorate-quotas", ({ clientConfig }) => {
        clientConfig.url = new URL(ofHub.webhooks[0].clientConfig.service.path, clientConfig.url).href;
      });
      await finds(/^webhooks: .* CapacityQuotas takes this cluster for "local".$/, ...MEMBER);
    });

    it("has doctor find a webhook that is missing", async () => {
      await editWebhook(
        hub,
        "Validating",
        "quorate-nodeclaims",
        (_, configuration) => (configuration.webhooks = []),
      );
      await finds(/^webhooks: .* admitting NodeClaims is not configured.$/);
    });

    it("has doctor find a Redis that may evict the ledger", async () => {
      repairs.push(() => installed().restartRedis());
      await installed().restartRedis("--maxmemory-policy", "allkeys-lru");
      await finds(/^redis: Redis may evict the ledger under maxmemory-policy allkeys-lru/);
    });

    it("has doctor find a missing CRD", async () => {
      await member.delete(crdOf("CapacityQuota"));
      await finds(/^crds: capacityquotas.autoscaling.x-k8s.io is not installed.$/m, ...MEMBER);
    });
  });
}
