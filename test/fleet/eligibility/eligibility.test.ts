import assert from "node:assert/strict";
import { anAsk, aQuota, someNodes } from "../../support/builders.js";
import { refuses } from "../../support/cluster.js";
import { aFleet } from "../../support/fleet.js";
import { aProfile } from "../../support/fleet-objects.js";

const aFleetOf = (profiles) =>
  aFleet(Object.entries(profiles).map(([name, options]) => aProfile(`eu/${name}`, options)));
const property = (key, operator, ...values) => ({ key, operator, values });
const by = (kind, value, descending = false) => ({ by: { case: kind, value }, descending });

describe("room for nodes", () => {
  it("that two schedulers both find is granted to one", async () => {
    const fleet = await aFleetOf({ a: {} });
    const member = await fleet.watch("eu/a", [aQuota("general", { nodes: 6 }), ...someNodes(2)]);
    const find = () => fleet.eligible({ roomFor: anAsk(4) });
    assert.deepEqual(await Promise.all([find(), find()]), [["eu/a"], ["eu/a"]]);
    const reserve = () => member.granted(anAsk(4), { claimable: true });
    assert.deepEqual(await Promise.all([reserve(), reserve()]), [4, 0]);
    assert.deepEqual(await fleet.excluded({ roomFor: anAsk(1) }), { "eu/a": ["NoRoom"] });
  });

  it("is none where a quota is full, zero or exceeded, and unset where there is no quota", async () => {
    const limits = { full: 2, over: 1, roomy: 7, unlimited: undefined, zero: 0 };
    const fleet = await aFleet(Object.keys(limits).map((name) => aProfile(`eu/${name}`)));
    for (const [name, nodes] of Object.entries(limits))
      await fleet.watch(`eu/${name}`, [...someNodes(2), aQuota("general", { nodes })]);

    const request = { roomFor: anAsk(1), order: [by("room", true, true)] };
    const { eligible } = await fleet.api.listEligibleClusters(request);
    assert.deepEqual(
      eligible.map(({ cluster, room }) => [cluster.name, room]),
      [
        ["eu/unlimited", undefined],
        ["eu/roomy", 5],
      ],
    );
    assert.deepEqual(await fleet.excluded({ ...request, requireQuota: true }), {
      "eu/full": ["NoRoom"],
      "eu/over": ["NoRoom"],
      "eu/unlimited": ["NoQuota"],
      "eu/zero": ["NoRoom"],
    });
    const everywhere = await fleet.api.listEligibleClusters({ roomFor: anAsk(1, { minCount: 0 }) });
    assert.deepEqual(
      everywhere.eligible.map(({ room }) => room),
      [0, 0, 5, undefined, 0],
    );
  });
});

describe("a range of versions", () => {
  const versions = {
    eks: "v1.31.4-eks-2d5f260",
    gke: "1.30.5-gke.1014001",
    k3s: "v1.31.0+k3s1",
    old: "1.9",
    odd: "latest",
  };
  let fleet;
  before(async () => {
    fleet = await aFleet(
      Object.entries(versions).map(([name, version]) => aProfile(`eu/${name}`, { version })),
    );
  });
  for (const [kubernetesVersion, ...names] of [
    [">=1.31", "eks", "k3s"],
    [">=1.31.4", "eks"],
    [">=1.30.5, <1.31", "gke"],
    ["<1.31.0", "gke", "old"],
    ["1.31", "eks", "k3s"],
    ["v1.31.4-eks-0000000", "eks"],
    ["1.9 || ~1.30", "gke", "old"],
  ]) {
    it(`${kubernetesVersion} has ${names.map((name) => versions[name]).join(" and ")}`, async () => {
      assert.deepEqual(
        await fleet.eligible({ kubernetesVersion }),
        names.map((name) => `eu/${name}`),
      );
      assert.deepEqual((await fleet.excluded({ kubernetesVersion }))["eu/odd"], ["VersionUnknown"]);
    });
  }
});

describe("eligibility", () => {
  const withMemory = () =>
    aFleetOf({
      a: { properties: { memory: "1Ti" } },
      b: { properties: { memory: "lots" } },
      c: {},
      d: { properties: { memory: "900G" } },
    });

  it("excludes a cluster whose property is missing or no number, and fails no query", async () => {
    const fleet = await withMemory();
    const properties = [property("memory", "Ge", "1T")];
    assert.deepEqual(await fleet.eligible({ properties }), ["eu/a"]);
    assert.deepEqual(await fleet.excluded({ properties }), {
      "eu/b": ["PropertyUnreadable"],
      "eu/c": ["PropertyMissing"],
      "eu/d": ["PropertyMismatch"],
    });
    assert.deepEqual(await fleet.eligible({ properties: [property("memory", "NotIn", "lots")] }), [
      "eu/a",
      "eu/d",
    ]);
  });

  it("puts such clusters last in either order, and those that the caller uses first", async () => {
    const fleet = await withMemory();
    assert.deepEqual(await fleet.eligible({ order: [by("property", "memory")] }), [
      "eu/d",
      "eu/a",
      "eu/b",
      "eu/c",
    ]);
    const order = [by("property", "memory", true)];
    assert.deepEqual(await fleet.eligible({ order, current: ["eu/c", "eu/gone"] }), [
      "eu/c",
      "eu/a",
      "eu/d",
      "eu/b",
    ]);
  });

  it("excludes only the cluster on which an expression fails", async () => {
    const fleet = await withMemory();
    const expression = "cluster.properties.memory.endsWith('G') && cluster.inventory == 'eu'";
    assert.deepEqual(await fleet.excluded({ expression }), {
      "eu/a": ["ExpressionFalse"],
      "eu/b": ["ExpressionFalse"],
      "eu/c": ["ExpressionFailed"],
    });
  });

  it("gives every reason, and none unless asked", async () => {
    const fleet = await aFleetOf({
      a: { deleting: true, conditions: {}, labels: { "quorate.dev/cordoned": "true" } },
    });
    const request = {
      selector: { matchLabels: { tier: "gold" } },
      properties: [property("gpus", "Exists")],
      kubernetesVersion: "1",
      expression: "false",
      roomFor: anAsk(1),
    };
    assert.deepEqual(await fleet.excluded(request), {
      "eu/a": [
        "Deleting",
        "Cordoned",
        "NotHealthy",
        "LabelMismatch",
        "PropertyMissing",
        "VersionUnknown",
        "ExpressionFalse",
        "NotCurrent",
      ],
    });
    assert.deepEqual((await fleet.api.listEligibleClusters(request)).excluded, []);
    assert.deepEqual(await fleet.eligible({ includeUnhealthy: true }), ["local"]);
  });

  it("cuts both lists at the limit, and says how many are eligible", async () => {
    const request = { properties: [property("memory", "Exists")], limit: 1, explain: true };
    const { eligible, excluded, eligibleCount } = await (
      await withMemory()
    ).api.listEligibleClusters(request);
    assert.deepEqual([eligible.length, excluded.length, eligibleCount], [1, 1, 3]);
  });

  const many = (count, item) => Array.from({ length: count }, () => item);
  const among = (count) => ({ matchExpressions: [property("a", "In", ...many(count, "x"))] });
  for (const [message, request, reason = "INVALID_FIELD"] of [
    [/^inventory: "EU"/, { inventory: "EU" }],
    [/^selector.*"Gt"/, { selector: { matchExpressions: [property("a", "Gt", "1")] } }],
    [/^properties\[0\].key: is required/, { properties: [property("", "Exists")] }],
    [/^properties\[0\].operator: "Gte"/, { properties: [property("a", "Gte", "1")] }],
    [/^properties\[0\]: Gt takes one value/, { properties: [property("a", "Gt")] }],
    [/^properties\[0\].values: "16GB"/, { properties: [property("a", "Gt", "16GB")] }],
    [/^properties\[0\]: .*In/, { properties: [property("a", "In")] }],
    [/^kubernetes_version: "new"/, { kubernetesVersion: "new" }],
    [/^expression: .*clutser/, { expression: "clutser.name == 'a'" }],
    [/^require_quota: needs room_for/, { requireQuota: true }],
    [/^room_for.count/, { roomFor: anAsk(0) }],
    [/^room_for.replaces/, { roomFor: anAsk(1, { replaces: ["n"] }) }],
    [/^order\[0\]: needs one of/, { order: [{}] }],
    [/^order\[0\].room: needs room_for/, { order: [by("room", true)] }],
    [/^limit: must not be negative/, { limit: -1 }],
    [/^limit: 5001/, { limit: 5001 }, "LIMIT_EXCEEDED"],
    [/^expression: 5000 bytes/, { expression: " ".repeat(5000) }, "LIMIT_EXCEEDED"],
    [/^order: 17/, { order: many(17, by("property", "a")) }, "LIMIT_EXCEEDED"],
    [
      /: 257 requirements/,
      { selector: among(1), properties: many(256, property("a", "Exists")) },
      "LIMIT_EXCEEDED",
    ],
    [/: 2001 values/, { selector: among(1000), order: [by("matching", among(1001))] }, "LIMIT_EXCEEDED"],
  ]) {
    it(`refuses with ${message}`, async () => refuses((await aFleet()).eligible(request), reason, message));
  }
});
