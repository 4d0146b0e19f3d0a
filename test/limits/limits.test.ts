// Both sides of each limit that the tests of its own feature do not try.
import assert from "node:assert/strict";
import { create, toBinary, toJsonString } from "@bufbuild/protobuf";
import { ListEligibleClustersRequestSchema } from "../../src/gen/quorate/v1/inventory_pb.js";
import { Follower } from "../../src/ledger/follow.js";
import { ANONYMOUS } from "../../src/model/caller.js";
import { MIB } from "../../src/model/limits.js";
import { reserve } from "../../src/quota/reservations/reserve.js";
import { setFileValidators } from "../../src/quota/validity/registry.js";
import { reservations } from "../../src/quota/reservations/reservations.js";
import { readDocuments } from "../../src/files/documents.js";
import { requireReadableSize } from "../../src/files/encoding.js";
import { anAsk, aNode, aPolicy, aQuota, aReporter, someNodes } from "../support/builders.js";
import { connectTo, refused, TRANSPORTS } from "../support/clients.js";
import { aCluster, refuses } from "../support/cluster.js";
import { listening } from "../support/listening.js";

const text = (length) => "a".repeat(length);
const names = (count) => Array.from({ length: count }, (_, index) => `n${index}`);

describe("the limits", () => {
  let cluster;
  beforeEach(async () => {
    cluster = await aCluster([aQuota("all", { nodes: 5000 })]);
  });

  const policy = (fields) => cluster.register(aPolicy("policy", fields));
  const query = (request) => cluster.api.listEligibleClusters(request);
  const present = (count) => names(count).map((key) => ({ key, operator: "Exists" }));

  async function report(fields) {
    await cluster.register(aReporter("judge"));
    return cluster.report("judge", "all", 1, "INVALID", fields);
  }

  async function replace(count) {
    await cluster.apply(...names(count).map((name) => aNode(name)));
    return cluster.reserve([names(500), names(count).slice(500)].map((replaces) => anAsk(500, { replaces })));
  }

  /** A text counts for 4 bytes more than its length. */
  function reserveBytes(bytes) {
    const ask = (values) => anAsk(1, { capacity: {}, undecided: { pool: values } });
    const full = ask(names(1023).map((name) => name.padEnd(60, "x")));
    const rest = bytes - 32 * (8 + 1023 * 64);
    const last = names(27).map((name) => name.padEnd(60, "x"));
    return cluster.reserve([...Array(32).fill(full), ask([...last, text(rest - 8 - 27 * 64 - 4)])]);
  }

  for (const [what, limit, call] of [
    ["names in `replaces`", 1000, replace],
    ["choices of an undecided label", 2000, (n) => cluster.reserve(anAsk(1, { undecided: { a: names(n) } }))],
    ["bytes of labels in one Reserve", 2 * MIB, reserveBytes],
    ["characters in an autoscaler", 253, (n) => cluster.reserve(anAsk(1), { autoscaler: text(n) })],
    ["characters in a group", 253, (n) => cluster.reserve(anAsk(1), { group: text(n) })],
    ["characters in a verdict's reason", 253, (n) => report({ reason: text(n) })],
    ["characters in a verdict's message", 4096, (n) => report({ message: text(n) })],
    ["denied label keys", 256, (n) => policy({ deniedLabelKeys: names(n) })],
    ["allowed resources", 256, (n) => policy({ allowedResources: names(n) })],
    ["rules", 64, (n) => policy({ rules: Array(n).fill({ expression: "true" }) })],
    ["bytes in a rule", 4096, (n) => policy({ rules: [{ expression: "true".padEnd(n) }] })],
    ["characters in its message", 4096, (n) => policy({ rules: [{ expression: "true", message: text(n) }] })],
    [
      "requirements in a filter",
      256,
      (n) => cluster.api.listNodes({ selector: { matchExpressions: present(n) } }),
    ],
    ["requirements in a query", 256, (n) => query({ properties: present(n) })],
    [
      "values in a query",
      2000,
      (n) => query({ properties: [{ key: "a", operator: "In", values: names(n) }] }),
    ],
    ["orders", 16, (n) => query({ order: names(n).map((value) => ({ by: { case: "property", value } })) })],
    ["bytes in a query's expression", 4096, (n) => query({ expression: "true".padEnd(n) })],
    ["eligible clusters", 5000, (limit) => query({ limit })],
  ]) {
    it(`take ${limit} ${what}, and are named at one more`, async () => {
      await refuses(call(limit + 1), "LIMIT_EXCEEDED", new RegExp(` ${limit + 1} .*limit of ${limit}$`));
      assert.ok((await call(limit)).cursor);
    });
  }

  for (const [most, more, complaint] of [
    ["1".padStart(64, "0"), "1".padStart(65, "0"), /at most 64 characters/],
    ["9223372036854775807", "9223372036854775807.000000001", /the most is 2\^63 - 1/],
  ]) {
    it(`take the quantity ${most}, and no more`, async () => {
      const ask = (cpu) => anAsk(1, { capacity: { cpu } });
      await refuses(cluster.reserve(ask(more)), "INVALID_FIELD", complaint);
      assert.equal(await cluster.granted(ask(most)), 1);
    });
  }

  for (const protocol of TRANSPORTS) {
    it(`take a request of 4 MiB over ${protocol}, and are named at one byte more`, async () => {
      const encode = protocol === "grpc" ? toBinary : toJsonString;
      const padded = (length) => create(ListEligibleClustersRequestSchema, { current: [text(length)] });
      const frame = encode(ListEligibleClustersRequestSchema, padded(3 * MIB)).length - 3 * MIB;
      const service = await listening(cluster);
      const client = connectTo(service.addresses, protocol);
      const send = (bytes) => client.inventory.listEligibleClusters(padded(bytes - frame));
      try {
        assert.ok((await send(4 * MIB)).cursor);
        await refused(send(4 * MIB + 1), "ResourceExhausted", undefined, /4194304/);
      } finally {
        client.disconnect();
        await service.stop();
      }
    });
  }

  it("put 500 items in a page by default", async () => {
    await cluster.apply(...someNodes(500));
    assert.equal((await cluster.api.listNodes({})).nextPageToken, "");
    await cluster.apply(aNode("more"));
    const { nodes, nextPageToken } = await cluster.api.listNodes({});
    assert.deepEqual([nodes.length, nextPageToken !== ""], [500, true]);
  });

  it("take 100,000 open reservations in a cluster, and are named at one more", async () => {
    await cluster.reserve(anAsk(1));
    // Copies, since as many calls would take too long.
    const draft = cluster.ledger.state.draft();
    const [first] = draft.scan(reservations, []);
    for (const id of names(99_998)) draft.put(reservations, { ...first, id });

    const request = { ...first, cluster: "local", asks: [first.slots[0].ask], ttl: 1000 };
    const grant = (id) => reserve({ ...request, id }, ANONYMOUS, 0)(draft, cluster.clock.time);
    assert.equal(grant("last").granted, true);
    assert.throws(() => grant("more"), { reason: "TOO_MANY", message: /100000 open reservations/ });
  });

  it("count a file's validators apart, so that one inventory's cannot keep the service from starting", async () => {
    const ofTenant = names(64).map((name) => aReporter(name, { cluster: "eu/prod" }));
    for (const validator of ofTenant) await cluster.register(validator);
    const load = (count) => {
      const spec = { scope: "*", revision: 0, judge: { kind: "reporting" }, mayRevoke: false };
      const specs = names(count).map((name) => ({ ...spec, name: `file-${name}` }));
      return cluster.ledger.submit(setFileValidators(specs), "test");
    };
    await refuses(load(65), "TOO_MANY", /limit of 64/);
    await load(64);
    await cluster.register({ ...ofTenant[0], revision: 1 });
    await refuses(cluster.register(aReporter("more", { cluster: "eu/prod" })), "TOO_MANY", /limit of 64/);
  });

  it("let a reader drop back by a quarter of the history, and no further", async () => {
    const { ledger, store } = cluster;
    const [kept, cut] = [new Follower(ledger), new Follower(ledger)];
    const start = ledger.bytesCommitted;
    await cluster.apply(...someNodes(20));
    const behind = ledger.bytesCommitted - start;
    const next = (follower) => follower.next(0, new AbortController().signal);

    store.historyBytes = 4 * behind;
    assert.equal((await next(kept)).length, 1);
    store.historyBytes = 4 * (behind - 1);
    await refuses(next(cut), "READER_TOO_SLOW", new RegExp(`${behind - 1} bytes`));
  });
});

describe("the limits of a manifest", () => {
  const read = (content) => readDocuments(Buffer.from(content), "a.yaml");
  // Each alias counts for what it stands for.
  const aliased = (mebibytes) => `- &a ${text(MIB - 64)}\n${"- *a\n".repeat(mebibytes)}`;

  for (const [what, limit, make, message] of [
    ["levels of nesting", 99, (n) => "[".repeat(n) + "]".repeat(n), /nesting/],
    ["MiB from aliases", 32, aliased, /over 32 MiB/],
  ]) {
    it(`take ${limit} ${what}, and are named at one more`, () => {
      assert.equal(read(make(limit)).length, 1);
      assert.throws(() => read(make(limit + 1)), { name: "FileError", message });
    });
  }

  it("take a file of 256 MiB, and are named at one byte more", () => {
    assert.doesNotThrow(() => requireReadableSize(256 * MIB, "a.yaml"));
    assert.throws(() => requireReadableSize(256 * MIB + 1, "a.yaml"), { message: /limit of 256 MiB/ });
  });
});
