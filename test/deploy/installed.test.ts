// Helm installs both charts in real API servers, and the built service runs as the stored Deployment says.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { randomInt, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { dump } from "js-yaml";
import { asking, POLICY } from "../support/assignments.js";
import { aFleetQuota } from "../support/builders.js";
import { ALL_CRDS } from "../support/crds.js";
import { eventually } from "../support/eventually.js";
import { aCapiCluster, aMachineDeployment, aNamespace, aTemplate } from "../support/fleet-objects.js";
import { FULL_CATALOGUE, fullPriceList } from "../support/full-lists.js";
import { quotaObject, QUOTAS } from "../support/kube-objects.js";
import { KUBE_PROGRAMS, pathOf, startKube } from "../support/kube.js";
import { blocksOf } from "../support/manual.js";
import { aReachableProfile, aSecret } from "../support/members.js";
import { freePorts } from "../support/ports.js";
import { COST } from "../support/prices.js";
import { startProcess } from "../support/processes.js";
import { needs, program } from "../support/programs.js";
import { cleanEnvironment, QUORATE, quorate } from "../support/service.js";
import { aNewClaim, requirementsOn } from "../support/stand-ins/karpenter.js";
import { tcpProxy } from "../support/tcp-proxy.js";
import { ALL_MONITORING, ALL_OFF, HUB_CHART, IMAGE, install, MEMBER_CHART } from "./helm.js";
import { preparePod } from "./pod.js";
import { describeReaching } from "./reaching.js";

const RBAC = "rbac.authorization.k8s.io";
const FAIL = { failurePolicy: "Fail" };
const TYPE = "node.kubernetes.io/instance-type";
const REGION = "topology.kubernetes.io/region";

const soon = (check) => eventually(check, 40_000);
const named = (apiVersion, kind, name, namespace = "quorate") => ({
  apiVersion,
  kind,
  metadata: { namespace, name },
});

/** With no schema: it shows that the object is sent, and not that the operator would take it. */
function anOperatorCrd(kind) {
  const [group, plural] = ["monitoring.coreos.com", `${kind.toLowerCase()}s`];
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural },
      versions: [{ name: "v1", served: true, storage: true, schema }],
    },
  };
}

async function tokenOf(kube, name, namespace = "quorate") {
  const account = named("v1", "ServiceAccount", name, namespace);
  return (await kube.call("POST", `${pathOf(account)}/token`, { spec: {} })).status.token;
}

/** What a query names that a page of metrics lacks. */
function missingFrom(page, query) {
  const labelsOf = (metric) => {
    const series = page.split("\n").filter((line) => /^\w+/.exec(line)?.[0] === metric);
    const own = series.flatMap((line) => Array.from(line.matchAll(/(\w+)="/g), ([, label]) => label));
    // Prometheus adds these two.
    return series.length > 0 ? [...own, "job", "instance"] : [];
  };
  const all = (pattern) => Array.from(query.matchAll(pattern), ([, found]) => found);
  const metrics = all(/\b((?:quorate|process|nodejs)_\w+|\w+(?=\{\w))/g);
  assert.ok(metrics.length > 0, query);
  const labels = [
    ...all(/(\w+)(?:=~?|![=~])"/g),
    ...all(/\bby \((.*?)\)/g).flatMap((list) => list.split(", ")),
    ...all(/\{\{ ?(?:\$labels\.)?(\w+)/g),
    ...all(/label_values\(.*, (\w+)\)/g),
  ];
  return metrics.flatMap((metric) => {
    const known = labelsOf(metric);
    return known.length > 0
      ? labels.filter((label) => !known.includes(label)).map((label) => `${metric} ${label}`)
      : metric;
  });
}

describe("the charts, installed", function () {
  this.timeout(120_000);
  needs(...KUBE_PROGRAMS, "helm", "kubectl", "redis-server");

  const processes = [];
  let folder, hub, member, firstSecrets, service, redis, redisPod, memberToken;

  const secrets = async () => {
    const { items } = await hub.call(
      "GET",
      "/api/v1/namespaces/quorate/secrets?labelSelector=app.kubernetes.io/name",
    );
    return Object.fromEntries(items.map(({ metadata, data }) => [metadata.name, data]));
  };

  function run(command, args, env) {
    processes.push(startProcess(command, args, { env: cleanEnvironment(env) }));
    return processes.at(-1);
  }

  async function startRedis(...more) {
    const [shell, ...args] = redisPod.words;
    const PATH = dirname(await program("redis-server")) + delimiter + process.env.PATH;
    redis = run(shell, [...args, "--bind", "127.0.0.1", ...more], { ...redisPod.env, PATH });
    await redis.until(() => assert.match(redis.output(), /Ready to accept connections/));
  }

  const addressOf = async (name) => (await hub.get(named("v1", "Service", name, name))).spec.clusterIP;

  /** It listens on its Service's address, which is on loopback here, so the API server finds it as in a cluster. */
  async function startService(name, places = {}) {
    const host = await addressOf(name);
    const deployment = await hub.get(named("apps/v1", "Deployment", name, name));
    const { container, words, env } = await preparePod(hub, deployment, folder, {
      "0.0.0.0": host,
      ...places,
    });
    const token = await tokenOf(hub, deployment.spec.template.spec.serviceAccountName, name);
    const running = run(process.execPath, [QUORATE, ...words], {
      ...env,
      QUORATE_KUBECONFIG: hub.writeKubeconfig({ user: { token } }),
    });
    const ca = (await hub.get(named("v1", "ConfigMap", `${name}-ca`, name))).data["ca.crt"];

    async function send(port, path, bearer = undefined, body = undefined) {
      const sent = request({
        host,
        port: container.ports.find((each) => each.name === port).containerPort,
        path,
        ca,
        servername: `${name}.${name}.svc`,
        method: body ? "POST" : "GET",
        headers: { "content-type": "application/json", ...(bearer && { authorization: `Bearer ${bearer}` }) },
      });
      const [response] = await once(sent.end(body && JSON.stringify(body)), "response");
      return { status: response.statusCode, body: await text(response) };
    }
    for (const { httpGet } of [container.startupProbe, container.livenessProbe, container.readinessProbe])
      await running.until(async () => assert.equal((await send(httpGet.port, httpGet.path)).status, 200));
    const call = async (bearer, method, body) =>
      JSON.parse((await send("https", `/quorate.v1.${method}`, bearer, body)).body);
    return { ...running, host, ca, send, call };
  }

  /** The token of a new account with one of the chart's roles. */
  async function callerWith(role, name = role) {
    await hub.create(named("v1", "ServiceAccount", name), {
      apiVersion: `${RBAC}/v1`,
      kind: "ClusterRoleBinding",
      metadata: { name },
      roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: `quorate-${role}` },
      subjects: [{ kind: "ServiceAccount", namespace: "quorate", name }],
    });
    return tokenOf(hub, name);
  }

  const configurationsIn = async (kube) => {
    const path = "/apis/admissionregistration.k8s.io/v1";
    const lists = ["mutating", "validating"].map((kind) =>
      kube.call("GET", `${path}/${kind}webhookconfigurations`),
    );
    return (await Promise.all(lists)).flatMap(({ items }) => items);
  };

  async function isGuarded(kube) {
    assert.ok((await configurationsIn(kube)).every(({ webhooks }) => webhooks));
    const bad = quotaObject("bad", { memory: "1Gi" });
    await assert.rejects(kube.call("POST", `${QUOTAS}?dryRun=All`, bad), /denied the request/);
  }

  /** Such as "list nodes", for each call of a ServiceAccount that got this answer. */
  function audited(cluster, decision) {
    const lines = readFileSync(join(folder, `${cluster}.log`), "utf8")
      .split("\n")
      .slice(0, -1);
    const calls = lines
      .map((line) => JSON.parse(line))
      .filter(({ annotations }) => annotations?.["authorization.k8s.io/decision"] === decision)
      .map(({ verb, objectRef, requestURI }) => `${verb} ${objectRef?.resource ?? requestURI}`);
    return [...new Set(calls)];
  }

  before("install", async () => {
    folder = mkdtempSync(join(tmpdir(), "quorate-"));
    const policy = join(folder, "audit.json");
    const rules = [{ level: "Metadata", userGroups: ["system:serviceaccounts"] }];
    writeFileSync(policy, JSON.stringify({ apiVersion: "audit.k8s.io/v1", kind: "Policy", rules }));
    const auditing = (cluster) => [
      `--audit-policy-file=${policy}`,
      `--audit-log-path=${join(folder, cluster)}.log`,
    ];
    // The chart's ports are fixed, so each run takes addresses of its own.
    const range = `--service-cluster-ip-range=127.${randomInt(1, 255)}.${randomInt(256)}.0/24`;
    await Promise.all([
      startKube({ crds: ALL_CRDS, flags: [...auditing("hub"), range] }).then((kube) => (hub = kube)),
      startKube({ flags: auditing("member") }).then((kube) => (member = kube)),
    ]);
    await Promise.all([
      install(hub, HUB_CHART, IMAGE),
      install(member, MEMBER_CHART, { webhooks: { enabled: false } }),
      ...["ServiceMonitor", "PrometheusRule"].map((kind) => hub.installCrd(anOperatorCrd(kind))),
    ]);
    firstSecrets = await secrets();
    memberToken = await tokenOf(member, "quorate-member");
  });

  before("switch everything on, and run it", async () => {
    const host = await addressOf("quorate");
    const apiVersion = "client.authentication.k8s.io/v1";
    const credential = JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token: memberToken } });
    await hub.create({
      ...named("v1", "Secret", "other-key"),
      stringData: { key: "another key, long enough\n" },
    });
    await install(hub, HUB_CHART, {
      ...IMAGE,
      tls: { extraIPs: [host] },
      enforce: ["local", "eu/*"],
      webhooks: {
        otherKeySecret: "other-key",
        injectToken: true,
        quotas: FAIL,
        nodeClaims: FAIL,
        scale: FAIL,
      },
      validators: [{ name: "platform", policy: { allowedResources: ["nodes", "cpu", COST] } }],
      instanceTypes:
        "[{ name: small, capacity: { cpu: 2, memory: 4Gi } }, { name: large, capacity: { cpu: 64, memory: 1Ti } }]",
      prices: { currency: "USD", rates: [{ hourly: { cpu: 0.00001 } }] },
      writeStatus: true,
      publishLimits: true,
      members: {
        watch: true,
        assignNamespaces: true,
        accessProviders: [
          { name: "tokens", execConfig: { apiVersion, command: "echo", args: [credential] } },
        ],
      },
      redis: { recovery: "100ms" },
      networkPolicy: {
        apiServers: [{ ipBlock: { cidr: "127.0.0.0/8" } }],
        egress: [{ ports: [{ port: 443 }] }],
      },
      monitoring: ALL_MONITORING,
    });

    const [port] = await freePorts(1);
    const statefulSet = await hub.get(named("apps/v1", "StatefulSet", "quorate-redis"));
    redisPod = await preparePod(hub, statefulSet, folder, { 6379: port });
    await startRedis();
    service = await startService("quorate", { "quorate-redis:6379": `127.0.0.1:${port}` });

    // As kube-proxy would.
    processes.push(await tcpProxy(`${host}:10250`, undefined, { host, port: 7422 }));

    await install(member, MEMBER_CHART, {
      rbac: { writeStatus: true, publishLimits: true, assignments: "delete" },
      webhooks: {
        cluster: "eu/prod",
        url: `https://${host}:7422`,
        injectToken: true,
        ca: service.ca,
        quotas: FAIL,
        nodeClaims: FAIL,
      },
    });

    await hub.create(aNamespace("eu"), aNamespace("us", { labels: { [POLICY]: "delete" } }));
    await hub.apply(
      aSecret("eu/prod", member, { token: memberToken }),
      aCapiCluster("eu/prod"),
      aTemplate("eu/test", { cpu: "2", memory: "4Gi" }),
      aReachableProfile("us/prod", member),
    );
    for (const kube of [hub, member]) await soon(() => isGuarded(kube));
    for (const kube of [hub, member]) await soon(() => kube.create(quotaObject("general", { cpu: 8 })));
    for (const cluster of ["eu/prod", "us/prod"])
      await soon(async () => {
        const answer = await service.call(hub.tokenOf("admin"), "InventoryService/GetCluster", { cluster });
        assert.match(answer.cluster.sync.state, /CURRENT$/);
      });
    const shares = [{ name: "us", clusters: { inventories: ["us"] }, guaranteed: { nodes: 10 } }];
    await hub.create(aFleetQuota("general", { nodes: 100 }, { shares }));
  });

  after(async () => {
    await Promise.all(processes.map((each) => each.stop()));
    await Promise.all([hub?.stop(), member?.stop()]);
    if (folder) rmSync(folder, { recursive: true, force: true });
  });

  it("keeps its keys over an upgrade, and signs a certificate for new names with the same authority", async () => {
    const [{ "quorate-tls": old, ...before }, { "quorate-tls": renewed, ...after }] = [
      firstSecrets,
      await secrets(),
    ];

    assert.deepEqual(Object.keys(before), ["quorate-authority", "quorate-redis", "quorate-webhook-key"]);
    for (const name of Object.keys(before)) assert.deepEqual(after[name], before[name], name);
    assert.equal(atob(old["ca.crt"]), service.ca);
    assert.ok(new X509Certificate(atob(renewed["tls.crt"])).checkIP(await addressOf("quorate")));
  });

  it("makes pods that the restricted Pod Security level admits", async () => {
    await hub.create(
      aNamespace("strict", { labels: { "pod-security.kubernetes.io/enforce": "restricted" } }),
    );
    await hub.create(...["default", "quorate"].map((name) => named("v1", "ServiceAccount", name, "strict")));
    const podOf = async (kind, name) => {
      const { template, volumeClaimTemplates = [] } = (await hub.get(named("apps/v1", kind, name))).spec;
      const claims = volumeClaimTemplates.map(({ metadata }) => ({
        name: metadata.name,
        persistentVolumeClaim: { claimName: name },
      }));
      return {
        ...named("v1", "Pod", name, "strict"),
        spec: { ...template.spec, volumes: [...template.spec.volumes, ...claims] },
      };
    };
    const pods = [await podOf("Deployment", "quorate"), await podOf("StatefulSet", "quorate-redis")];

    await assert.rejects(
      hub.create({ ...pods[0], spec: { ...pods[0].spec, securityContext: {} } }),
      /violates PodSecurity/,
    );
    assert.equal((await hub.create(...pods)).length, 2);
  });

  for (const [name, kube] of Object.entries({ "the hub": () => hub, "a member": () => member })) {
    it(`writes the status of a quota in ${name}`, () =>
      soon(async () => {
        const { status } = await kube().get(quotaObject("general"));
        assert.equal(status.conditions.find(({ type }) => type === "quorate.dev/Valid").status, "True");
      }));

    it(`refuses a quota in ${name} that a validator of the values rejects`, () =>
      assert.rejects(
        kube().create(quotaObject("bad", { memory: "1Gi" })),
        /quotas.quorate.dev.* denied the request.*platform/,
      ));

    it(`narrows a claim in ${name} by the instance types of the values`, async () => {
      const [claim] = await kube().create(aNewClaim(["small", "large"]));

      assert.deepEqual(requirementsOn(claim, TYPE).at(-1), ["In", "small"]);
      await assert.rejects(kube().create(aNewClaim(["large"])), /denied the request: quota \\"general/);
    });
  }

  it("refuses a malformed FleetQuota, and shows a good one's status in kubectl's columns", async () => {
    const shares = [{ name: "a", guaranteed: { nodes: 2 } }];
    await assert.rejects(
      hub.create(aFleetQuota("bad", { nodes: 1 }, { shares })),
      /quotas.quorate.dev.* denied the request.*add up to 2/,
    );
    await soon(async () => assert.equal((await hub.get(aFleetQuota("general"))).status.clusters, 2));
    assert.match(await hub.kubectl(["get", "fq"]), /general +True +2 +\{"nodes":"\d"\} +\{"nodes":100\}/);
  });

  it("holds a Cluster API group to its member's quota, at its template's size", async () => {
    const [group] = await hub.create(aMachineDeployment("eu/workers", { cluster: "prod", replicas: 0 }));
    const scale = (replicas) =>
      hub.call("PATCH", `${pathOf(group)}/scale?dryRun=All`, { spec: { replicas } });

    await soon(() => assert.rejects(scale(9), /scale.quorate.dev.* denied the request/));
    assert.equal((await scale(1)).spec.replicas, 1);
  });

  it("writes the Events of a denial, on the hub and in the member", async () => {
    const group = pathOf(aMachineDeployment("eu/workers"));
    await assert.rejects(
      hub.call("PATCH", `${group}/scale`, { spec: { replicas: 9 } }),
      /denied the request/,
    );
    const subjectsIn = async (kube) =>
      (await kube.call("GET", "/api/v1/events?fieldSelector=source=quorate")).items.map(
        ({ involvedObject }) => involvedObject.name,
      );
    await soon(async () => assert.ok((await subjectsIn(hub)).includes("workers")));
    await soon(async () => assert.ok((await subjectsIn(member)).includes("general")));
  });

  it("makes and deletes a member's namespace, through an access provider", async () => {
    const [team] = await hub.create(aNamespace("team", { labels: asking("us/prod") }));
    const assignment = named("quorate.dev/v1alpha1", "ServiceClusterAssignment", "team.prod", "us");
    await soon(async () => assert.equal((await hub.get(assignment)).status.phase, "Ready"));

    await hub.apply(aNamespace(team.metadata.name));
    await soon(async () => assert.ok((await member.get(team)).metadata.deletionTimestamp));
  });

  it("injects each cluster's own token, of the key in use", async () => {
    const key = join(folder, "quorate", "webhook-key", "key");
    for (const [cluster, kube] of Object.entries({ local: hub, "eu/prod": member })) {
      const [, token] = (await quorate(["webhook-url", cluster, "--webhook-key", key])).stdout.split("/");
      for (const { clientConfig } of (await configurationsIn(kube)).flatMap(({ webhooks }) => webhooks))
        assert.ok((clientConfig.url ?? clientConfig.service.path).includes(`/${token}/admission/`));
      assert.ok(!service.output().includes(token));
    }
  });

  it("logs who deletes a member's quota", async () => {
    await member.delete(...(await member.create(quotaObject("brief", { nodes: 100 }))));
    await service.until(() =>
      assert.match(
        service.output(),
        /"actor":"admin","cluster":"eu\/prod","quota":"brief".*admitted the deletion/,
      ),
    );
  });

  it("takes the runbook's patches in a member, and leaves them there", async () => {
    const patches = blocksOf("docs/runbook.md", "sh").find((block) => block.includes("quorate-nodeclaims"));
    for (const line of patches.trim().split("\n"))
      await member.kubectl(line.replaceAll("'", "").split(" ").slice(1));
    // Once it has written the emptied one again, it has seen the patch of the other of that kind.
    await member.kubectl([
      "patch",
      "validatingwebhookconfiguration",
      "quorate-quotas",
      "--type=merge",
      '-p={"webhooks":null}',
    ]);
    await soon(() => isGuarded(member));

    const ofClaims = (await configurationsIn(member)).filter(
      ({ metadata }) => metadata.name === "quorate-nodeclaims",
    );
    assert.deepEqual(
      ofClaims.map(({ webhooks }) => webhooks[0].failurePolicy),
      ["Ignore", "Ignore"],
    );
  });

  it("takes tokens of the other webhook key too", async () => {
    const key = join(folder, "quorate", "other-webhook-key", "key");
    const [path] = (await quorate(["webhook-url", "local", "--webhook-key", key])).stdout.split("\n");

    assert.equal((await service.send("webhooks", path, undefined, {})).status, 400);
    assert.equal((await service.send("webhooks", path.replace(/\w+/, "wrong"), undefined, {})).status, 403);
  });

  it("lets each of its roles do its part and no more", async () => {
    const [reader, autoscaler, rival, admin] = await Promise.all([
      callerWith("reader"),
      callerWith("autoscaler"),
      callerWith("autoscaler", "rival"),
      callerWith("admin"),
    ]);
    const outcomes = async (method, body, ...tokens) => {
      const codes = [];
      for (const token of tokens) codes.push((await service.call(token, method, body)).code ?? "ok");
      return codes.join(" ");
    };
    const [cluster, id] = ["local", "one"];
    const reservation = {
      cluster,
      id,
      autoscaler: "a",
      asks: [{ count: 1, node: { capacity: { cpu: "1" } } }],
    };
    const validator = { cluster, name: "own", policy: { allowedResources: ["cpu"] } };

    assert.equal(
      await outcomes("QuotaService/ListQuotas", { cluster }, undefined, reader),
      "unauthenticated ok",
    );
    assert.equal(
      await outcomes("CapacityService/Reserve", reservation, reader, autoscaler),
      "permission_denied ok",
    );
    assert.equal(
      await outcomes("CapacityService/ReleaseReservation", { cluster, id }, rival, admin),
      "permission_denied ok",
    );
    assert.equal(
      await outcomes("ValidatorService/RegisterValidator", { validator }, reader, autoscaler),
      "permission_denied ok",
    );
    assert.equal(
      await outcomes("ValidatorService/UnregisterValidator", { cluster, name: "own" }, rival, admin),
      "permission_denied ok",
    );
    assert.equal((await service.send("https", "/metrics", admin)).status, 403);
  });

  it("has every metric and label of its alerts and its dashboard", async () => {
    // Some series are there only while a quota waits for a validator, or during a bypass.
    const validator = { cluster: "local", name: "silent", reporting: {} };
    await service.call(await tokenOf(hub, "admin"), "ValidatorService/RegisterValidator", { validator });
    const asAdmin = async (...call) => service.call(await tokenOf(hub, "admin"), ...call);
    await asAdmin("AdminService/StartBypass", { cluster: "us/*", duration: "600s", reason: "test" });
    await hub.create(quotaObject("waiting", { nodes: 1 }));
    const [rules, monitor, dashboard] = await Promise.all([
      hub.get(named("monitoring.coreos.com/v1", "PrometheusRule", "quorate")),
      hub.get(named("monitoring.coreos.com/v1", "ServiceMonitor", "quorate")),
      hub.get(named("v1", "ConfigMap", "quorate-dashboard")),
    ]);
    const { panels, templating } = JSON.parse(dashboard.data["quorate.json"]);
    const queries = [
      ...rules.spec.groups
        .flatMap((group) => group.rules)
        .map(({ expr, annotations }) => [expr, ...Object.values(annotations)].join(" ")),
      ...panels.flatMap(({ targets }) => targets).map(({ expr, legendFormat }) => `${expr} ${legendFormat}`),
      ...templating.list.filter(({ type }) => type === "query").map(({ query }) => query),
    ];
    const [{ port, authorization }] = monitor.spec.endpoints;
    const { annotations } = (await hub.get(named("v1", "Secret", authorization.credentials.name))).metadata;
    const scraper = await tokenOf(hub, annotations["kubernetes.io/service-account.name"]);

    const page = await eventually(async () => {
      const { body } = await service.send(port, "/metrics", scraper);
      assert.deepEqual(
        queries.flatMap((query) => missingFrom(body, query)),
        [],
      );
      return body;
    });
    await asAdmin("AdminService/EndBypass", { cluster: "*" });
    assert.deepEqual(missingFrom(page, "quorate_gone + sum by (zone) (quorate_quota_used)"), [
      "quorate_gone",
      "quorate_quota_used zone",
    ]);
  });

  it("finds its ledger in the chart's Redis after both have been killed", async () => {
    const token = await tokenOf(hub, "autoscaler");
    const asks = [{ count: 1, node: { capacity: { cpu: "1" } } }];
    const reserved = await service.call(token, "CapacityService/Reserve", {
      cluster: "local",
      id: "kept",
      autoscaler: "a",
      asks,
    });
    assert.equal(reserved.granted, true);
    assert.doesNotMatch(service.output(), /NOPERM|append-only|evict|"level":"error"/);

    await service.stop();
    await redis.stop();
    await startRedis();
    service = await startService("quorate", { "quorate-redis:6379": `127.0.0.1:${redisPod.words.at(-1)}` });

    const { reservations } = await service.call(token, "CapacityService/ListReservations", {
      cluster: "local",
    });
    assert.ok(reservations.some(({ id }) => id === "kept"));
  });

  it("runs with every feature off, from an existing certificate", async () => {
    await install(hub, HUB_CHART, ALL_OFF, "bare");
    const { data } = await hub.get(named("v1", "Secret", "bare-tls", "bare"));
    await install(hub, HUB_CHART, ALL_OFF, "bare");
    assert.deepEqual((await hub.get(named("v1", "Secret", "bare-tls", "bare"))).data, data);

    await hub.create({ ...named("v1", "Secret", "own", "bare"), data });
    await install(hub, HUB_CHART, { ...ALL_OFF, tls: { existingSecret: "own" } }, "bare");
    const bare = await startService("bare");
    const { quotas } = await bare.call(undefined, "QuotaService/ListQuotas", { cluster: "local" });
    assert.ok(quotas.some(({ name }) => name === "general"));
    await bare.stop();
  });

  it("takes a full catalogue and three regions' prices from a client-side apply, and follows them", async () => {
    async function apply(name, content) {
      const binaryData = { [`${name}.yaml.gz`]: gzipSync(content).toString("base64") };
      const file = join(folder, "list.json");
      writeFileSync(file, JSON.stringify({ ...named("v1", "ConfigMap", name, "full"), binaryData }));
      const flags = [`--kubeconfig=${hub.kubeconfig}`, `--cache-dir=${folder}`, "--validate=false"];
      await promisify(execFile)(await program("kubectl"), ["apply", "-f", file, ...flags]);
    }
    await install(
      hub,
      HUB_CHART,
      { ...ALL_OFF, instanceTypesConfigMap: "types", pricesConfigMap: "prices" },
      "full",
    );
    assert.ok(dump(FULL_CATALOGUE).length > 2 ** 20);
    await apply("types", dump(FULL_CATALOGUE));
    await apply("prices", fullPriceList());
    await hub.create(quotaObject("full", { [COST]: 0, cpu: 0 }, { team: "full" }));
    const full = await startService("full");
    const labels = { team: "full", [TYPE]: FULL_CATALOGUE.at(-1).name, [REGION]: "us-west-2" };
    async function needed() {
      const asked = { cluster: "local", asks: [{ count: 1, node: { labels } }] };
      const [{ shortfalls }] = (await full.call(undefined, "CapacityService/CheckCapacity", asked))
        .allowances;
      const own = shortfalls.filter(({ quota }) => quota === "full");
      return Object.fromEntries(own.map(({ resource, needed }) => [resource, Number(needed)]));
    }
    const lastOnDemand = (list) => Number(/'(.*)'/.exec(list.split("\n").at(-3))[1]);
    assert.deepEqual(await needed(), { cpu: 40, [COST]: lastOnDemand(fullPriceList()) });

    const dearer = fullPriceList(2);
    await apply("prices", dearer);
    await preparePod(hub, await hub.get(named("apps/v1", "Deployment", "full", "full")), folder, {});
    await soon(async () => assert.equal((await needed())[COST], lastOnDemand(dearer)));
    await full.stop();
  });

  it("was forbidden nothing in all this, as the audit logs show", () => {
    assert.ok(audited("hub", "allow").includes("watch testmachinetemplates"));
    assert.ok(audited("member", "allow").includes("delete namespaces"));
    assert.deepEqual([...audited("hub", "forbid"), ...audited("member", "forbid")], []);
  });

  it("is seen to be forbidden once a right is taken away", async () => {
    const role = await hub.get({
      apiVersion: `${RBAC}/v1`,
      kind: "ClusterRole",
      metadata: { name: "quorate" },
    });
    await hub.apply({
      ...role,
      rules: role.rules.filter(({ resources }) => resources[0] !== "capacityquotas/status"),
    });

    let count = 0;
    await soon(async () => {
      await hub.create(quotaObject(`late-${count++}`, { nodes: 1 }));
      assert.deepEqual(audited("hub", "forbid"), ["patch capacityquotas"]);
    });
    await hub.apply(role);
  });

  describeReaching(() => ({
    hub,
    member,
    folder,
    host: service.host,
    restartRedis: (...more) => redis.stop().then(() => startRedis(...more)),
  }));
});
