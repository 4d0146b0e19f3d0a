import assert from "node:assert/strict";
import { create, fromJson } from "@bufbuild/protobuf";
import { loadAll } from "js-yaml";
import { GetParamsRequestSchema, GetParamsResponseSchema } from "../../src/gen/quorate/v1/argocd_pb.js";
import { projectArgoCluster } from "../../src/kube/argocd.js";
import { applicationSetService } from "../../src/rpc/services/application-set.js";
import { ANONYMOUS } from "../../src/model/caller.js";
import { aQuota, someNodes } from "../support/builders.js";
import { eventually } from "../support/eventually.js";
import { aFleet } from "../support/fleet.js";
import { aNamespace } from "../support/fleet-objects.js";
import { KUBE_PROGRAMS, startKube } from "../support/kube.js";
import { nodeObjects, quotaObject } from "../support/kube-objects.js";
import { blocksOf } from "../support/manual.js";
import { anArgoSecret } from "../support/members.js";
import { needs } from "../support/programs.js";
import { serve } from "../support/service.js";
import { startApiProxy } from "../support/api-proxy.js";

const PROD = { env: "prod" };
const QUERY = {
  inventory: "argocd",
  selector: { matchLabels: PROD },
  roomFor: { count: 2, node: { capacity: { cpu: "4" } } },
};

describe("the ApplicationSet generator", () => {
  /** The members "a", "b" and "c" have room for 2, 3 and 4 nodes. */
  async function setUp() {
    const fleet = await aFleet([aNamespace("argocd")]);
    const list = (name, labels) =>
      fleet.mirror.put([projectArgoCluster(anArgoSecret(`argocd/${name}`, "", {}, labels))]);
    const [members, clusters] = [{}, new Map()];
    for (const [name, nodes] of Object.entries({ a: 2, b: 3, c: 4 })) {
      await list(name, PROD);
      members[name] = await fleet.watch(`argocd/${name}`, [aQuota("q", { nodes })]);
      clusters.set(`argocd/${name}`, { name, server: `https://${name}.example.com` });
    }
    /** `inUse` are the clusters of the set's Applications. */
    async function answer(inUse, more = {}) {
      const owned = inUse.map((name) => ({ name, cluster: name && `argocd/${name}` }));
      const read = async () => ({ clusters, applications: new Map([["set", owned]]) });
      const request = fromJson(GetParamsRequestSchema, {
        applicationSetName: "set",
        input: { parameters: { ...QUERY, ...more } },
      });
      const { getParams } = applicationSetService(fleet.ledger, { namespace: "argocd", read });
      const { output } = create(GetParamsResponseSchema, await getParams(request, { caller: ANONYMOUS }));
      return output.parameters.map(({ secretName }) => secretName).join("");
    }
    return { fleet, members, clusters, list, answer };
  }
  const roomiest = (limit) => ({ limit, order: [{ room: true, descending: true }] });

  it("adds clusters with room, the best first, to those in use", async () => {
    const { members, answer } = await setUp();
    assert.deepEqual([await answer([], roomiest(2)), await answer(["a"], roomiest(2))], ["bc", "ac"]);
    await members.b.apply(...someNodes(2));
    assert.equal(await answer([]), "ac");
  });

  it("keeps a cluster in use that is full, stale or cordoned, or beyond the limit", async () => {
    const { fleet, members, list, answer } = await setUp();
    await members.a.apply(...someNodes(2));
    await list("c", { ...PROD, "quorate.dev/cordoned": "true" });
    await fleet.pass(120_000, { unseen: [members.b] });

    assert.equal(await answer([]), "");
    assert.equal(
      await answer(["a", "b", "c"], { limit: 1, expression: "cluster.health == 'HEALTHY'" }),
      "abc",
    );
  });

  it("drops one that leaves the selector or Argo CD", async () => {
    const { clusters, list, answer } = await setUp();
    await list("a", { env: "test" });
    clusters.delete("argocd/b");
    assert.equal(await answer(["a", "b", "c"]), "c");
  });

  it("gives an error, and not a shorter list, for whatever it does not know", async () => {
    const { fleet, clusters, answer } = await setUp();
    await assert.rejects(answer([""]), /annotate it .* quorate.dev\/cluster/);
    await assert.rejects(answer([], { inventory: "eu" }), /must be "argocd"/);
    await assert.rejects(answer([], { current: ["argocd/a"] }), /leave them out/);
    clusters.set("argocd/new", { name: "", server: "" });
    await assert.rejects(answer(["new"]), /"argocd\/new" is in use, and has not been seen/);
    await fleet.pass(120_000, { unseen: [fleet.hub] });
    await assert.rejects(answer(["a"]), /"local" is STALE/);
  });
});

describe("the ApplicationSet generator, on a real API server", function () {
  this.timeout(90_000);
  needs(...KUBE_PROGRAMS);
  const [, SET] = loadAll(
    blocksOf("docs/fleet.md", "yaml").find((block) => block.includes("kind: ApplicationSet")),
  );
  const SERVER = "https://kubernetes.default.svc";
  let kube, proxy, service;

  /** As Argo CD's applicationset/services/plugin sends it. */
  async function ask(
    parameters = SET.spec.generators[0].plugin.input.parameters,
    { name = "training", token = kube.tokenOf("admin") } = {},
  ) {
    const response = await fetch(`http://${service.addresses.http}/api/v1/getparams.execute`, {
      method: "POST",
      headers: {
        "Content-Type": "application/json",
        Authorization: `Bearer ${token}`,
        "User-Agent": "argocd-applicationset",
      },
      body: `${JSON.stringify({ applicationSetName: name, input: { parameters } })}\n`,
    });
    return { status: response.status, ...(await response.json()) };
  }

  before(async () => (kube = await startKube({ crds: ["CapacityQuota", "Application", "ApplicationSet"] })));
  after(async () => {
    await service?.stop();
    await proxy?.stop();
    await kube?.stop();
  });

  it("answers the manual's set, and remembers its cluster with a new ledger, but not before the hub is read", async () => {
    await kube.create(aNamespace("argocd"), quotaObject("q", { nodes: 2 }));
    const [set] = await kube.create(SET, anArgoSecret("argocd/hub", SERVER, {}, PROD));
    const start = async (kubeconfig, flags, options) => {
      await service?.stop();
      service = await serve(["--kubeconfig", kubeconfig, "--argocd-namespace", "argocd", ...flags], options);
    };
    const name = "arn:aws:eks:eu-west-1:111122223333:cluster/hub";
    const placed = {
      status: 200,
      output: {
        parameters: [{ cluster: "argocd/hub", secretName: "hub", name, server: SERVER, labels: PROD }],
      },
    };

    await start(kube.kubeconfig, ["--auth", "kubernetes"]);
    await eventually(async () => assert.deepEqual(await ask(), placed));
    assert.equal((await ask(undefined, { token: "wrong" })).status, 401);
    assert.match((await ask(undefined, { name: "other" })).message, /no ApplicationSet "other"/);
    assert.match((await ask({ inventory: "argocd", selecter: {} })).message, /selecter/);
    await kube.create(...nodeObjects("n", 2));
    await eventually(async () => assert.deepEqual(await ask(), { status: 200, output: { parameters: [] } }));

    await kube.create({
      ...{ apiVersion: SET.apiVersion, kind: "Application" },
      metadata: {
        ...{
          namespace: "argocd",
          name: "training-hub",
          annotations: { "quorate.dev/cluster": "argocd/hub" },
        },
        ownerReferences: [
          { apiVersion: SET.apiVersion, kind: SET.kind, name: "training", uid: set.metadata.uid },
        ],
      },
    });
    assert.deepEqual(await ask(), placed);

    proxy = await startApiProxy(kube);
    const release = proxy.hold(({ path }) => path === "/api/v1/nodes");
    await start(proxy.kubeconfig, [], { ready: false });
    const { status, message } = await ask();
    assert.deepEqual([status, /"local" is LOADING/.test(message)], [503, true], message);
    release();
    await eventually(async () => assert.deepEqual(await ask(), placed));
  });
});
