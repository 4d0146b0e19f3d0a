// However large a request or the state is, what a denial leaves behind is small, and every answer fits in a message.
import assert from "node:assert/strict";
import { toBinary } from "@bufbuild/protobuf";
import { WatchResponseSchema } from "../../src/gen/quorate/v1/feed_pb.js";
import { GetInventoryResponseSchema } from "../../src/gen/quorate/v1/inventory_pb.js";
import {
  GetQuotaResponseSchema,
  ValidateQuotaResponseSchema,
  Validity,
} from "../../src/gen/quorate/v1/quota_pb.js";
import { LIMITS, MINUTE } from "../../src/model/limits.js";
import { anAsk, aQuota } from "../support/builders.js";
import { aCluster } from "../support/cluster.js";
import { readFeed } from "../support/feed.js";
import { aProfile } from "../support/fleet-objects.js";
import { aFleet } from "../support/fleet.js";

const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const labels = (count, stem) =>
  Object.fromEntries(range(count, (index) => [`${stem}-${index}`, "v".repeat(63)]));

function fitting(schema, answer) {
  const { length } = toBinary(schema, answer);
  assert.ok(length <= LIMITS.answerBytes, `it has ${length} bytes`);
  return answer;
}

describe("a denial", () => {
  it("of a large request keeps only the gist of the asks that ran short, which is enough to explain it", async () => {
    const cluster = await aCluster([aQuota("gpus", { nodes: 1 }, { select: { pool: "gpu" } })]);
    const asks = range(40, (index) =>
      anAsk(2, { labels: { ...labels(100, index), pool: index < 39 ? "a" : "gpu" } }),
    );
    const before = cluster.ledger.bytesCommitted;
    assert.equal((await cluster.reserve(asks)).granted, false);

    assert.ok(cluster.ledger.bytesCommitted - before < 2000);
    const { findings, denials } = await cluster.api.explain({ cluster: "local" });
    assert.deepEqual(
      denials[0].asks.map(({ node, count }) => [node.labels, count]),
      [[{ pool: "gpu" }, 2]],
    );
    assert.equal(findings.find(({ quota }) => quota === "gpus").limits[0].needed, "2");
  });

  it("under ever new groups stops being recorded, until the oldest of its own cluster can make way", async () => {
    const fleet = await aFleet([aProfile("eu/prod")]);
    const { hub, ledger } = fleet;
    const member = await fleet.watch("eu/prod", [aQuota("none", { nodes: 0 })]);
    await hub.apply(aQuota("none", { nodes: 0 }));
    const ask = anAsk(1, { labels: labels(250, "k".repeat(50)) });
    const groupsIn = async ({ name }) =>
      (await hub.api.listDenials({ cluster: name })).denials.map(({ group }) => group);

    await member.reserve(ask, { group: "early" });
    for (let index = 0; index < 60; index++) await hub.reserve(ask, { group: `group-${100 + index}` });
    const kept = await groupsIn(hub);
    assert.ok(kept.length > 40 && kept.length < 60, `${kept.length} are kept`);
    const { state } = ledger;
    assert.equal((await hub.reserve(ask, { group: "group-200" })).granted, false);
    assert.equal(ledger.state, state);

    await fleet.pass(MINUTE);
    await hub.reserve(ask, { group: "group-200" });
    assert.deepEqual(await groupsIn(hub), [...kept.slice(1), "group-200"]);
    assert.deepEqual(await groupsIn(member), ["early"]);
  });
});

describe("an answer fits in a message", () => {
  const wide = (name, values, more) => {
    const requirement = {
      key: "pool",
      operator: "In",
      values: range(values, (index) => `${index}`.padEnd(63, "v")),
    };
    return aQuota(name, { nodes: 1 }, { selector: { matchExpressions: [requirement] }, ...more });
  };

  it("of GetInventory, with each cluster and each quota on one page", async () => {
    const names = ["eu/a", "eu/b", "eu/c"];
    const fleet = await aFleet(names.map((name) => aProfile(name)));
    const quotas = {
      "eu/a": [wide("q", 1)],
      "eu/b": range(9, (index) => wide(`q${index}`, 6000)),
      "eu/c": [wide("q", 1)],
    };
    for (const name of names) await fleet.watch(name, quotas[name]);

    for (const inventory of ["", "eu"]) {
      const pages = [];
      do {
        const answer = await fleet.api.getInventory({ inventory, pageToken: pages.at(-1)?.nextPageToken });
        pages.push(fitting(GetInventoryResponseSchema, answer));
      } while (pages.at(-1).nextPageToken);
      assert.deepEqual(
        pages.map(({ clusters }) => clusters.map(({ name }) => name).filter((name) => name !== "local")),
        [["eu/a"], ["eu/b"], [], ["eu/c"]],
      );
      assert.deepEqual(
        pages.flatMap((page) => page.quotas.map(({ cluster, name }) => `${cluster} ${name}`)),
        names.flatMap((name) => quotas[name].map(({ metadata }) => `${name} ${metadata.name}`)),
      );
    }
  });

  it("of GetQuota, with as much history as there is room for", async () => {
    const cluster = await aCluster(range(6, (index) => wide("q", 12_000, { generation: index + 1 })));
    const { history } = fitting(
      GetQuotaResponseSchema,
      await cluster.api.getQuota({ cluster: "local", name: "q" }),
    );
    assert.deepEqual(
      history.map(({ number }) => number),
      [5n, 4n],
    );
  });

  it("about a spec that is too large to show, which is judged and enforced all the same", async () => {
    const quota = wide("q", 40_000);
    const cluster = await aCluster([quota]);
    for (const message of await readFeed(cluster.api, {})) fitting(WatchResponseSchema, message);
    assert.equal((await cluster.quota("q")).enforced.spec.redacted, true);
    assert.equal(await cluster.room(anAsk(1, { labels: { pool: "7".padEnd(63, "v") } })), 1);

    const subject = { case: "spec", value: { selector: quota.spec.selector } };
    const answer = await cluster.api.validateQuota({ cluster: "local", name: "q", subject });
    assert.equal(fitting(ValidateQuotaResponseSchema, answer).generation.validity, Validity.VALID);
  });
});
