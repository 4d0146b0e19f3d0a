import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { json } from "node:stream/consumers";
import { admissionHandler } from "../../src/adapters/admission/handler.js";
import { parsePath, tokenFor } from "../../src/adapters/admission/paths.js";
import { startWebhooks } from "../../src/server/webhooks.js";
import { admissionOf, aReview } from "../support/admission.js";
import { aFleetQuota, aPolicy, aQuota, aReporter, someNodes } from "../support/builders.js";
import { aCluster, QUIET } from "../support/cluster.js";
import { aMachineDeployment } from "../support/fleet-objects.js";
import { scratchFolder } from "../support/folder.js";
import { aNewClaim } from "../support/stand-ins/karpenter.js";

describe("admitting a CapacityQuota", () => {
  async function setUp(options) {
    const cluster = await aCluster(someNodes(3, { labels: { pool: "a" } }));
    for (const validator of [
      aPolicy("a", { allowedResources: ["nodes"] }),
      aPolicy("b", { allowedResources: ["nodes", "cpu"] }),
      aReporter("slow"),
    ]) {
      await cluster.register(validator);
    }
    return admissionOf(cluster, options);
  }

  it("names each validator that rejects it, and waits for none", async () => {
    const admission = await setUp();
    assert.match(
      (await admission.quota(aQuota("q", { memory: "1Gi" }))).refusal,
      /^validator "a" rejects it: .*; validator "b" rejects it: /,
    );
    assert.match((await admission.quota(aQuota("q", { nodes: "ten" }))).refusal, /^validator "well-formed"/);
    assert.deepEqual(await admission.quota(aQuota("q", { nodes: 3 })), { warnings: [] });
  });

  it("logs who deletes it", async () => {
    const lines = [];
    const admission = await setUp({ log: { ...QUIET, info: (...line) => lines.push(line) } });
    const oldObject = aQuota("q", { memory: "1Gi" });
    for (const dryRun of [true, false])
      assert.deepEqual(
        await admission.quota(oldObject, { operation: "DELETE", object: null, oldObject, dryRun }),
        {},
      );

    const from = { limits: { memory: "1Gi" }, selector: "" };
    assert.deepEqual(lines, [
      [
        { actor: "someone", cluster: "local", quota: "q", from, to: null },
        "admitted the deletion of a quota",
      ],
    ]);
  });

  it("warns of a field of a later CRD", async () => {
    const quota = aQuota("q", { nodes: 3 });
    quota.spec.limits.devices = {};
    assert.match((await (await setUp()).quota(quota)).warnings.join(), /"spec.limits.devices"/);
  });

  it("passes a change that leaves the spec alone", async () => {
    const [oldObject, relabelled] = [{}, { labels: { a: "b" } }].map((more) =>
      aQuota("q", { memory: "1Gi" }, more),
    );
    assert.deepEqual(await (await setUp()).quota(relabelled, { oldObject }), {});
  });

  it("warns of a limit below usage, of a selector that matches nothing, and in shadow mode of a rejection", async () => {
    const admission = await setUp({ enforce: [] });
    const warningOf = async (...spec) => (await admission.quota(aQuota("q", ...spec))).warnings.join();
    assert.match(await warningOf({ nodes: 2 }), /limit of 2 nodes is below the 3 in use/);
    assert.equal(await warningOf({ nodes: 2 }, { select: { pool: "b" } }), "the selector matches no node");
    assert.match(await warningOf({ cpu: 2 }), /would refuse.*validator "a"/);
    assert.match(
      await warningOf({ nodes: 2 }, { select: { "beta.kubernetes.io/os": "linux" } }),
      /select by kubernetes.io\/os/,
    );
  });
});

describe("admitting a FleetQuota", () => {
  it("goes by the validators that ask for it, logs who changed it, and is for the hub alone", async () => {
    const cluster = await aCluster([]);
    await cluster.register(aPolicy("old", { allowedResources: ["cpu"] }));
    await cluster.register(aPolicy("new", { allowedResources: ["nodes"] }, { fleetQuotas: true }));
    const lines = [];
    const log = { ...QUIET, info: (fields) => lines.push(fields) };
    const [hub, member] = ["local", "eu/prod"].map((name) => admissionOf(cluster, { cluster: name, log }));
    const [oldObject, raised, bad] = [{ nodes: 1 }, { nodes: 2 }, { cpu: 1 }].map((limits) =>
      aFleetQuota("q", limits, { clusters: { inventories: ["eu"] } }),
    );

    assert.match((await hub.quota(bad)).refusal, /^validator "new" rejects it/);
    assert.deepEqual(await hub.quota(raised, { oldObject }), {
      warnings: ['there is no inventory "eu"', "it covers no cluster"],
    });
    assert.match((await member.quota(bad)).warnings.join(), /only from the hub/);
    assert.deepEqual(
      lines.map(({ actor, cluster: home, from, to }) => [actor, home, from.limits, to.limits]),
      [["someone", "*", { nodes: "1" }, { nodes: "2" }]],
    );
  });
});

describe("the webhooks' port", () => {
  const KEYS = [Buffer.from("the present key"), Buffer.from("the key before")];
  const NARROW = `/${tokenFor(KEYS[0], "local")}/admission/nodeclaims/narrow`;
  const review = JSON.stringify(aReview(aNewClaim(["c2"])));
  let cluster, server;

  async function listen(keys) {
    cluster = await aCluster([aQuota("all", { nodes: 1 })]);
    server = createServer(admissionHandler(admissionOf(cluster).gate, keys));
    await once(server.listen(0, "127.0.0.1"), "listening");
  }
  afterEach(() => server?.close().closeAllConnections());

  async function post(path, body, { headers, method = "POST" } = {}) {
    const options = {
      ...server.address(),
      host: "127.0.0.1",
      path,
      method,
      headers: { "content-type": "application/json", ...headers },
    };
    const [response] = await once(request(options).end(body), "response");
    return [response.statusCode, await json(response)];
  }

  it("answers a review under any of its keys, with a patch or a refusal", async () => {
    await listen(KEYS);
    const [, { response }] = await post(`${NARROW}?timeout=5s`, review);
    assert.deepEqual(
      [response.uid, response.allowed, response.patchType],
      [JSON.parse(review).request.uid, true, "JSONPatch"],
    );
    const [code, second] = await post(`/${tokenFor(KEYS[1], "local")}/admission/nodeclaims/narrow`, review);
    assert.deepEqual([code, second.response.allowed, second.response.status.code], [200, false, 403]);
    const [{ webhooks }] = (await cluster.api.explain({})).clusters;
    assert.deepEqual(
      webhooks.map(({ name }) => name),
      ["nodeclaims/narrow"],
    );
  });

  it("refuses what is malformed, too large or not the cluster's own, and holds nothing", async () => {
    await listen(KEYS);
    const token = tokenFor(KEYS[0], "eu/prod");
    const padded = (bytes) => review.padEnd(bytes);
    const cases = [
      [403, /lacks the token of the cluster "local"/, `/${token}/admission/nodeclaims/narrow`, review],
      [403, /lacks the token of the cluster "us\/prod"/, `/${token}/admission/nodeclaims/us/prod`, review],
      [403, /lacks the token/, "/admission/nodeclaims", review],
      [404, /no such webhook/, `/${token}/admission/pods`, review],
      [405, /POST/, NARROW, undefined, { method: "GET" }],
      [415, /application\/json/, NARROW, review, { headers: { "content-type": "text/plain" } }],
      [400, /is not JSON/, NARROW, review.slice(0, 50)],
      [
        400,
        /^request: .*AdmissionReview/,
        NARROW,
        '{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}',
      ],
      [
        400,
        /request\.object: is required/,
        NARROW,
        JSON.stringify(aReview(aNewClaim(["c2"]), { object: null })),
      ],
      [400, /this webhook is for nodeclaims/, NARROW, JSON.stringify(aReview(aQuota("q", {})))],
      [
        400,
        /at most 256 items of 2000 values/,
        NARROW,
        JSON.stringify(aReview(aNewClaim(Array.from({ length: 2001 }, (_, n) => `t${n}`)))),
      ],
      [413, /over the limit of 4194304/, NARROW, padded(4194305)],
      [503, /there is no cluster "eu\/prod"/, `/${token}/admission/nodeclaims/eu/prod`, review],
    ];
    for (const [code, message, ...call] of cases) {
      const [status, body] = await post(...call);
      assert.deepEqual([status, body.code], [code, code], body.message);
      assert.match(body.message, message);
      assert.ok(!body.message.includes(token));
    }
    assert.deepEqual(await cluster.usage("all"), [0, 0]);
    assert.equal((await post(NARROW, padded(4194304)))[0], 200);
  });

  it("never fails with 500, whichever part of a review is of the wrong type", async () => {
    await listen([]);
    function* spoilt(value) {
      yield* [null, -1.5, "\0*", [[]], {}];
      if (typeof value !== "object" || value === null) return;
      for (const [key, part] of Object.entries(value))
        for (const bad of spoilt(part)) yield Object.assign(structuredClone(value), { [key]: bad });
    }
    for (const [webhook, object] of [
      ["nodeclaims/narrow", aNewClaim(["c2", "c4"], { minValues: 1 })],
      ["capacityquotas", aQuota("q", { cpu: 1 }, { select: { a: "b" } })],
      ["capacityquotas", aFleetQuota("q", { cpu: 1 }, { shares: [{ name: "a", guaranteed: { cpu: 1 } }] })],
      ["scale", aMachineDeployment("eu/workers", { cluster: "prod", replicas: 0, shape: { cpu: 4 } })],
    ]) {
      for (const bad of spoilt(JSON.parse(JSON.stringify(object)))) {
        const body = JSON.stringify(
          aReview(object, {
            object: bad,
            dryRun: true,
            oldObject: webhook === "scale" ? { spec: { replicas: 9 } } : undefined,
          }),
        );
        assert.notEqual((await post(`/admission/${webhook}`, body))[0], 500, body);
      }
    }
  });

  it("serves only local hosts when it has no key", async () => {
    await listen([]);
    assert.equal((await post("/admission/nodeclaims", review, { headers: { host: "example.com" } }))[0], 403);
    assert.equal((await post("/admission/nodeclaims/narrow", review))[0], 200);
  });

  it("tells an inventory called narrow from the webhook", () => {
    assert.deepEqual(parsePath("/admission/nodeclaims/narrow/prod"), {
      webhook: "nodeclaims",
      cluster: "narrow/prod",
      token: "",
    });
    assert.equal(parsePath("/admission/nodeclaims/narrow/eu/prod").webhook, "nodeclaims/narrow");
  });
});

describe("starting the webhooks", () => {
  const folder = scratchFolder();
  // Each of these fails before the ledger or the certificate is used.
  const start = (host, ...webhookKey) =>
    startWebhooks({ webhookListen: { host, port: 0 }, webhookKey }, {}, QUIET, { certificate: {} });

  it("needs a key off loopback, which can be read and is long enough", async () => {
    await assert.rejects(start("0.0.0.0"), /not a loopback address.*pass --webhook-key/);
    await assert.rejects(start("127.0.0.1", folder.path("none")), /--webhook-key .*none: /);
    await assert.rejects(start("127.0.0.1", folder.write("key", "short\n")), /at least 16 bytes/);
  });
});
