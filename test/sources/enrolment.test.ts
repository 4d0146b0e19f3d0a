import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Health, SyncState } from "../../src/gen/quorate/v1/inventory_pb.js";
import { readProviders } from "../../src/sources/members/providers.js";
import { crdOf } from "../support/crds.js";
import { eventually } from "../support/eventually.js";
import { aCapiCluster, aNamespace, aProfile } from "../support/fleet-objects.js";
import { watchHub } from "../support/hub.js";
import { KUBE_PROGRAMS, LIMITED_USER, startKube } from "../support/kube.js";
import { nodeObject } from "../support/kube-objects.js";
import { documentedRules } from "../support/manual.js";
import { aKubeconfig, anArgoSecret, aSecret, endpointOf } from "../support/members.js";
import { needs } from "../support/programs.js";
import { serve } from "../support/service.js";

const RBAC = "rbac.authorization.k8s.io";
const MEMBERS = ["eu/git", "argocd/token", "argocd/eks"];

/** As the chart's `members.secretNamespaces` gives them. */
function rightsToSecretsIn(namespace) {
  const head = { apiVersion: `${RBAC}/v1`, metadata: { namespace, name: "secrets" } };
  const subjects = [{ apiGroup: RBAC, kind: "User", name: LIMITED_USER }];
  return [
    { ...head, kind: "Role", rules: [{ apiGroups: [""], resources: ["secrets"], verbs: ["list", "watch"] }] },
    { ...head, kind: "RoleBinding", roleRef: { apiGroup: RBAC, kind: "Role", name: "secrets" }, subjects },
  ];
}

/** An HTTP proxy that leads only to `kube`, and notes where it was asked to go. */
async function proxyTo(kube) {
  const asked = new Set();
  const server = createServer().on("connect", ({ url }, near) => {
    asked.add(`https://${url}`);
    const far = connect(new URL(kube.url).port, "127.0.0.1");
    near.write("HTTP/1.1 200 OK\r\n\r\n");
    near.on("error", () => far.destroy()).pipe(far);
    far.on("error", () => near.destroy()).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, asked, stop: () => server.close() };
}

describe("a fleet that is enrolled from one folder of manifests, with no status", function () {
  this.timeout(300_000);
  needs(...KUBE_PROGRAMS);

  let folder, hub, git, token, eks, proxy, providerFile, service;
  const becomes = (name, state) =>
    eventually(async () => assert.equal(await service.sync(name), state, service.logged()), 60_000);
  const isUnreachable = (name, expected) =>
    eventually(
      async () => assert.equal((await service.problems(name)).includes("Unreachable"), expected),
      60_000,
    );
  const tlsOf = (kube) => ({ tlsClientConfig: { caData: endpointOf(kube)["certificate-authority-data"] } });

  const gitSecret = (token) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { namespace: "eu", name: "git-access" },
    stringData: { kubeconfig: aKubeconfig(endpointOf(git), { token }) },
  });
  const tokenSecret = (bearerToken) =>
    anArgoSecret(
      "argocd/token",
      token.url,
      { bearerToken, proxyUrl: proxy.url, ...tlsOf(token) },
      { tier: "gold" },
    );
  const eksSecret = (clusterName) =>
    anArgoSecret("argocd/eks", eks.url, { awsAuthConfig: { clusterName }, ...tlsOf(eks) });

  before(async () => {
    folder = mkdtempSync(join(tmpdir(), "quorate-"));
    // One at a time, so that each has its whole time to get ready, and is stopped if a later one fails.
    hub = await startKube({ crds: ["Cluster"] });
    git = await startKube({ crds: [] });
    token = await startKube({ crds: [] });
    eks = await startKube({ crds: [] });
    const profiles = crdOf("ClusterProfile");
    profiles.spec.versions = [{ ...profiles.spec.versions[0], name: "v1alpha2", storage: true }];
    await hub.installCrd(profiles);
    await hub.allow(LIMITED_USER, "quorate", documentedRules("quorate"));
    await Promise.all(
      Object.entries({ git, token, eks }).map(([name, kube]) => kube.create(nodeObject(name))),
    );
    proxy = await proxyTo(token);

    const script = `[ "$*" = "--cluster-name prod" ] && echo '{"status":{"token":"${eks.tokenOf("admin")}"}}'`;
    const provider = {
      name: "eks",
      execConfig: {
        apiVersion: "client.authentication.k8s.io/v1",
        command: "sh",
        args: ["-c", script, "sh"],
      },
      servers: [eks.url],
      fromSecret: { commands: ["argocd-k8s-auth aws"], args: { "--cluster-name": "*" } },
    };
    providerFile = join(folder, "providers.json");
    writeFileSync(providerFile, JSON.stringify({ providers: [provider] }));

    const profile = aProfile("eu/git", { annotations: { "quorate.dev/kubeconfig-secret": "git-access" } });
    const repository = anArgoSecret(
      "argocd/repository",
      git.url,
      {},
      { "argocd.argoproj.io/secret-type": "repository" },
    );
    const manifests = [
      ...["eu", "argocd"].flatMap((name) => [aNamespace(name), ...rightsToSecretsIn(name)]),
      { ...profile, apiVersion: "multicluster.x-k8s.io/v1alpha2", status: undefined },
      gitSecret(git.tokenOf("admin")),
      tokenSecret(token.tokenOf("admin")),
      eksSecret("prod"),
      repository,
    ];
    mkdirSync(join(folder, "fleet"));
    for (const [index, object] of manifests.entries())
      writeFileSync(join(folder, "fleet", `${100 + index}.json`), JSON.stringify(object));
    await hub.kubectl(["apply", "--validate=false", "-f", join(folder, "fleet")]);
  });

  after(async () => {
    await service?.stop();
    proxy?.stop();
    await Promise.all([hub, git, token, eks].map((kube) => kube?.stop()));
    if (folder) rmSync(folder, { recursive: true });
  });

  it("has three CURRENT and healthy members, with rights to Secrets in only two namespaces", async () => {
    const program = await serve([
      ...["--kubeconfig", hub.limitedKubeconfig, "--clusterprofile-provider-file", providerFile],
      ...["--argocd-namespace", "argocd", "--secret-namespaces", "eu"],
    ]);
    try {
      const clusters = await eventually(async () => {
        const { clusters } = await program.inventory.getInventory({});
        assert.deepEqual(
          clusters.map(({ name, sync, health }) => [name, SyncState[sync.state], Health[health]]),
          [
            ...MEMBERS.toSorted().map((name) => [name, "CURRENT", "HEALTHY"]),
            ["local", "CURRENT", "UNKNOWN"],
          ],
        );
        return clusters;
      }, 60_000);
      assert.deepEqual(clusters[1].labels, { tier: "gold" });
      assert.ok(!clusters[3].problems.some(({ reason }) => reason === "SecretsUnreadable"));
      for (const cluster of MEMBERS) {
        const { nodes } = await program.inventory.listNodes({ cluster });
        assert.deepEqual(
          nodes.map(({ name }) => name),
          [cluster.split("/")[1]],
        );
      }
      assert.deepEqual([...proxy.asked], [token.url]);
    } finally {
      await program.stop("SIGTERM");
    }
  });

  describe("as its Secrets change", () => {
    before(async () => {
      service = await watchHub(hub.limitedKubeconfig, {
        providers: await readProviders(providerFile),
        secretNamespaces: ["eu"],
        argocdNamespace: "argocd",
        // Four API servers share the machine.
        timings: { watch: 2000, silence: 20_000, rediscovery: 5000, confirmation: 1000 },
      });
    });

    it("picks up each rotated Secret", async () => {
      await Promise.all(MEMBERS.map((name) => becomes(name, "CURRENT")));
      await hub.apply(gitSecret("revoked-1"), tokenSecret("revoked-2"), eksSecret("revoked-3"));
      await Promise.all(MEMBERS.map((name) => isUnreachable(name, true)));
      await hub.apply(
        gitSecret(git.tokenOf("admin")),
        tokenSecret(token.tokenOf("admin")),
        eksSecret("prod"),
      );
      await Promise.all(MEMBERS.map((name) => isUnreachable(name, false)));
    });

    it("reads a Cluster API Secret that has no type", async () => {
      await hub.apply(
        { ...aCapiCluster("eu/aks"), status: undefined },
        { ...aSecret("eu/aks", git), type: undefined },
      );
      await becomes("eu/aks", "CURRENT");
    });

    it("has let no data of a Secret into the ledger or the log", async () => {
      const { records } = await service.store.snapshot();
      const everything = JSON.stringify([...records]) + service.logged();
      assert.match(everything, /cannot reach it with the Secret/);
      const addresses = [git, token, eks, proxy].map(({ url }) => new URL(url).host);
      const tokens = [git, token, eks].map((kube) => kube.tokenOf("admin"));
      for (const data of [...addresses, ...tokens, "revoked", "arn:aws"])
        assert.ok(!everything.includes(data), data);
    });

    it("loses a member whose Secret goes, and keeps them all while Secrets may not be listed", async () => {
      const names = async () =>
        (await service.api.getInventory({ inventory: "argocd" })).clusters.map(({ name }) => name);
      await hub.delete(eksSecret("prod"));
      await eventually(async () => assert.deepEqual(await names(), ["argocd/token"]));

      await hub.delete(...rightsToSecretsIn("argocd"));
      await becomes("local", "STALE");
      assert.match(
        (await service.cluster("local")).sync.message,
        /secrets in the namespace "argocd".*allow the verb/,
      );
      assert.deepEqual(await names(), ["argocd/token"]);
    });
  });
});
