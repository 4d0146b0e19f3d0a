import assert from "node:assert/strict";
import { anAsk, aNode, aQuota } from "../support/builders.js";
import { collect, refused } from "../support/clients.js";
import { eventually } from "../support/eventually.js";
import { scratchFolder } from "../support/folder.js";
import { quorate, serve } from "../support/service.js";

const ANY_PORTS = ["--grpc-listen", "127.0.0.1:0", "--http-listen", "127.0.0.1:0"];

describe("quorate serve", () => {
  const folder = scratchFolder();
  let service;
  afterEach(() => service?.stop());

  it("follows its validators file, and keeps the last good one", async () => {
    const quotas = folder.write("quotas.json", aQuota("all", { cpu: 8 }));
    const file = folder.write(
      "validators.yaml",
      "- name: a\n  mayRevoke: true\n  policy: {allowedResources: [nodes]}\n",
    );
    service = await serve(["--manifests", quotas, "--validators", file]);
    const names = async () =>
      (await service.validator.listValidators({})).validators.map((v) => `${v.cluster} ${v.name}`);
    const enforced = async () =>
      (await service.quota.getQuota({ cluster: "local", name: "all" })).quota.enforced?.number;
    assert.deepEqual([await names(), await enforced()], [["* a"], undefined]);

    folder.write("validators.yaml", "- name: a\n  polcy: {}\n");
    await eventually(() => assert.match(service.process.output(), /validators.yaml:1: .*polcy/));
    assert.deepEqual(await names(), ["* a"]);

    folder.write("validators.yaml", "- {name: b, cluster: local, policy: {}}\n");
    await eventually(async () => assert.deepEqual([await names(), await enforced()], [["local b"], 1n]));
  });

  it("takes its flags from the environment too", async () => {
    const manifests = folder.write("all.json", {
      kind: "List",
      apiVersion: "v1",
      items: [aQuota("all", { nodes: 1 }), aNode("old")],
    });
    service = await serve([], { env: { QUORATE_MANIFESTS: manifests, QUORATE_MAX_SURGE: "1" } });
    const { granted } = await service.capacity.reserve({
      cluster: "local",
      id: "x",
      asks: [anAsk(1, { replaces: ["old"] })],
    });
    assert.equal(granted, true);
  });

  it("expires a reservation by itself", async () => {
    service = await serve(["--manifests", folder.write("quota.json", aQuota("all", { nodes: 1 }))]);
    const reserve = (id) =>
      service.capacity.reserve({ cluster: "local", id, asks: [anAsk(1)], ttl: { nanos: 1e6 } });
    assert.equal((await reserve("first")).granted, true);
    await eventually(async () => assert.equal((await reserve("second")).granted, true), 15_000);
  });

  it("says that a restart forgets, and on SIGTERM ends its streams and exits with 0", async () => {
    service = await serve();
    assert.match(service.process.output(), /a restart forgets reservations/);
    const feed = collect((options) => service.feed.watch({}, options));
    await eventually(() => assert.equal(feed.messages.length, 1));

    assert.deepEqual(await service.process.stop("SIGTERM"), { code: 0, signal: null });
    await refused(feed.ended, "Unavailable", "SHUTTING_DOWN");
  });

  for (const [cause, args, message, env] of [
    [
      "an address beyond loopback",
      () => ["--grpc-listen", "0.0.0.0:0"],
      /not a loopback address.*--insecure/,
    ],
    [
      "the same with QUORATE_INSECURE=false",
      () => ["--http-listen", ":0"],
      /--insecure/,
      { QUORATE_INSECURE: "false" },
    ],
    ["a bad flag", () => ["--max-surge", "lots"], /--max-surge.*whole number/],
    ["--enforce without webhooks", () => ["--enforce", "local"], /needs --webhook-listen/],
    ["webhooks without a certificate", () => ["--webhook-listen", "127.0.0.1:0"], /needs --tls-cert/],
    ["two sources", () => ["--manifests", "a", "--kubeconfig", "b"], /cannot be used with/],
    [
      "a manifest that does not parse",
      () => ["--manifests", folder.write("a.yaml", "a: 1\nb: [\n")],
      /a.yaml:\d/,
    ],
    ["a missing kubeconfig", () => ["--kubeconfig", folder.path("none")], /kubeconfig ".*none"/],
    [
      "an empty validators file",
      () => ["--validators", folder.write("v.yaml", "")],
      /write \[\] for no validators/,
    ],
    [
      "a validator's rule that does not compile",
      () => [
        "--validators",
        folder.write(
          "v.yaml",
          "- {name: a, reporting: }\n- name: b\n  policy: {rules: [{expression: 1 +}]}\n",
        ),
      ],
      /v.yaml:2: validator.policy.rules\[0\].expression/,
    ],
  ]) {
    it(`exits with 2 for ${cause}`, async () => {
      const { code, stderr } = await quorate(["serve", ...ANY_PORTS, ...args()], { env });
      assert.match(stderr, message);
      assert.equal(code, 2);
    });
  }

  it("exits with 2 for a port that is taken", async () => {
    service = await serve();
    const { code, stderr } = await quorate(["serve", ...ANY_PORTS, "--grpc-listen", service.addresses.grpc]);
    assert.match(stderr, /cannot listen.*--grpc-listen/);
    assert.equal(code, 2);
  });
});
