import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { DamagedBackup, Quorate } from "../../clients/typescript/index.js";
import { MIB } from "../../src/model/limits.js";
import { BACKUP_VERSION } from "../../src/rpc/wire/backup.js";
import { backupOf, restoreTo } from "../support/backup.js";
import { aFleetQuota, anAsk, aNode, aQuota, aReporter } from "../support/builders.js";
import { aCluster, Cluster, refuses } from "../support/cluster.js";
import { aFleet } from "../support/fleet.js";
import { aProfile } from "../support/fleet-objects.js";
import { listening } from "../support/listening.js";
import { stoppedAfterEach } from "../support/plug-ins.js";

/** The SHA-256 of a backup in each version. These files are never written again: it is the code that has to change. */
const VERSIONS = new Map([[1, "27e0d411ecfe86cde3471aa1912f978e8f2955d12451fa78dffd7208b2aae369"]]);

const sealed = (lines) => [...lines, JSON.stringify({ sha256: hash("sha256", `${lines.join("\n")}\n`) })];
const quotasOf = (count, nodes, more) =>
  Array.from({ length: count }, (_, at) => aQuota(`q-${at}`, { nodes }, { uid: `uid-${at}`, ...more }));

describe("a backup", () => {
  const keep = stoppedAfterEach();
  async function clientOf(cluster) {
    const client = new Quorate({ address: keep(await listening(cluster)).addresses.grpc });
    keep({ stop: () => client.close() });
    return client;
  }

  it("has a frozen file of the present version", () => assert.ok(VERSIONS.has(BACKUP_VERSION)));

  for (const [version, checksum] of VERSIONS) {
    it(`of version ${version} restores as it did when it was written`, async () => {
      const text = readFileSync(new URL(`../fixtures/backup/${version}.jsonl`, import.meta.url), "utf8");
      assert.equal(hash("sha256", text), checksum);

      const fleet = await aFleet([aProfile("eu/prod")]);
      await fleet.hub.apply(aFleetQuota("shared", { nodes: 99 }, { uid: "uid-shared", generation: 2 }));
      const edited = aQuota("all", { nodes: 40 }, { uid: "uid-all", generation: 2 });
      const member = await fleet.watch("eu/prod", [edited, aNode("before"), aNode("since")]);
      const outcome = await (await clientOf(fleet.hub)).restore(text.split("\n"));

      assert.deepEqual(
        [outcome.validators, outcome.quotas, outcome.reservations, outcome.skipped],
        [3, 2, 1, []],
      );
      assert.deepEqual(await new Cluster(fleet.hub, "*", "*").standing("shared"), ["INVALID", 1]);
      const { latest, enforced } = await member.quota("all");
      assert.equal(latest.verdicts.find(({ validator }) => validator === "reporter").message, "naïve 🙂\nno");
      assert.equal(enforced.spec.limits.resources.nodes, "10");
      assert.deepEqual(await member.usage("all"), [2, 2]);
    });
  }

  it("is of one state, whatever is committed while it is read", async () => {
    const cluster = await aCluster(quotasOf(3, 1));
    const whole = await backupOf(cluster);
    const lines = [];
    for await (const part of cluster.api.backup({})) {
      lines.push(...part.lines);
      await cluster.apply(...quotasOf(4, lines.length + 1));
    }
    assert.deepEqual(lines, whole);
  });

  it("goes both ways in messages that a default client takes, however large it is", async () => {
    const select = Object.fromEntries(
      Array.from({ length: 100 }, (_, at) => [`${"k".repeat(55)}${at}`, "v".repeat(60)]),
    );
    const old = await aCluster(quotasOf(400, 1, { select }));
    const { lines, warnings } = await (await clientOf(old)).backup();
    assert.ok(lines.join("").length > 4 * MIB);
    const { quotas } = await (await clientOf(await aCluster([], { loading: true }))).restore(lines);
    assert.deepEqual([quotas, warnings], [400, []]);
  });

  it("keeps the enforced generation of a quota that is too large for one line", async () => {
    const old = await aCluster(quotasOf(1, 10));
    const selector = {
      matchExpressions: [{ key: "a", operator: "In", values: Array(8000).fill("v".repeat(60)) }],
    };
    for (let edit = 0; edit < 8; edit++) await old.apply(...quotasOf(1, `bad-${edit}`, { selector }));
    const [, line] = await backupOf(old);
    assert.deepEqual(
      JSON.parse(line).value.generations.map(({ number }) => number),
      [9, 8, 7, 6, 1],
    );
  });

  it("is taken from memory while the store is away, with a warning", async () => {
    const cluster = await aCluster(quotasOf(1, 1));
    cluster.store.append = () => Promise.reject(new Error("connection refused"));
    const { lines, warnings } = await (await clientOf(cluster)).backup();
    assert.equal(lines.length, 3);
    assert.match(warnings.join(), /the store is away/);
  });

  it("changes nothing if it is cut off or edited anywhere, or if its last page cannot be read", async () => {
    const old = await aCluster(quotasOf(260, 1));
    await old.register(aReporter("judge"));
    const whole = await backupOf(old);
    const cluster = await aCluster([], { loading: true });
    const [client, { state }] = [await clientOf(cluster), cluster.ledger];

    const damaged = [
      [[], /not a backup/],
      [whole.slice(1), /not a backup/],
      [whole.slice(0, 1), /cut off/],
      [whole.slice(0, -1), /cut off/],
      [[...whole.slice(0, -1), whole.at(-1).slice(0, -5)], /cut off/],
      [whole.toSpliced(100, 1), /checksum/],
      [whole.with(100, whole[100].replace('"1"', '"9"')), /checksum/],
      [[...whole, ...whole], /checksum/],
    ];
    for (const [lines, message] of damaged)
      await assert.rejects(
        client.restore(lines),
        (error) => error instanceof DamagedBackup && message.test(error.message),
      );

    const [body, last] = [whole.slice(0, -1), JSON.parse(whole.at(-2))];
    const ending = (value) => [...body, JSON.stringify({ ...last, value: { ...last.value, ...value } })];
    const unreadable = [
      [body.with(0, body[0].replace(":1,", ":99,")), /version 99.*release that wrote it/],
      [[...body, '{"kind":"novelty"}'], /not a line of a backup that this release can read/],
      [[...body, "{"], /not a line of a backup/],
      [ending({ generations: [] }), /value\.generations/],
      [ending({ mustUnderstand: ["time-limits"] }), /needs the feature "time-limits"/],
    ];
    for (const [lines, message] of unreadable)
      await refuses(client.restore(sealed(lines)), "INVALID_FIELD", message);
    await refuses(restoreTo(cluster, [...body, ...body.slice(1), ""]), "LIMIT_EXCEEDED");

    assert.equal((await client.restore(whole, { dryRun: true })).quotas, 260);
    assert.equal(cluster.ledger.state, state);
  });

  it("has only the open reservations", async () => {
    const cluster = await aCluster();
    for (const id of ["open", "released"]) await cluster.reserve(anAsk(1), { id });
    await cluster.release("released");
    const [, ...entries] = (await backupOf(cluster)).slice(0, -1);
    assert.deepEqual(
      entries.map((line) => JSON.parse(line).value.id),
      ["open"],
    );
  });
});
