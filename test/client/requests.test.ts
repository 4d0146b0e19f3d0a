import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { Quorate, Validity } from "../../clients/typescript/index.js";
import { Refusal } from "../../src/model/refusal.js";
import { anAsk, aQuota } from "../support/builders.js";
import { aStage } from "../support/stage.js";

describe("the client's requests", () => {
  const stage = aStage();
  const asks = [anAsk(1)];
  let cluster, client, warnings;
  const hear = ({ name, message }) => name === "QuorateWarning" && warnings.push(message);

  beforeEach(async () => {
    const service = await stage.service([aQuota("general", { nodes: 10 })]);
    [cluster, client, warnings] = [service.cluster, stage.client(service.address), []];
    process.on("warning", hear);
  });
  afterEach(() => process.off("warning", hear));

  it("are refused if a name differs from a known one only in case or underscores", async () => {
    const policy = (value) => ({ validator: { name: "v", kind: { case: "policy", value } } });
    const cases = [
      [() => client.reserve({ asks, dryrun: true }), 'ReserveRequest has no field "dryrun"; write "dryRun"'],
      [() => client.reserve({ asks, dry_run: true }), /"dry_run"; write "dryRun"/],
      [() => client.reserve({ asks, ID: "mine" }), /"ID"; write "id"/],
      [() => client.reserve({ asks: [...asks, { ...asks[0], min_count: 1 }] }), /^Ask .* "minCount"/],
      [() => client.checkCapacity({ asks: [{ count: 1, node: { Labels: {} } }] }), /^NodeShape .* "labels"/],
      [() => client.registerValidator(policy({ denied_label_keys: [] })), /^Policy .* "deniedLabelKeys"/],
      [() => client.validateQuota({ name: "general", subject: { case: "Spec", value: {} } }), /write "spec"/],
      [() => client.whileRenewing({ id: "x", TTL: "5m" }, assert.fail), /write "ttl"/],
      [() => client.listNodes({ pagesize: 1 }).next(), /write "pageSize"/],
      [() => client.getInventory({ clusterset: "a" }), /write "clusterSet"/],
      [() => client.watch({ changes_only: true }).next(), /write "changesOnly"/],
      [() => client.watch({}, { onretry() {} }).next(), /write "onRetry"/],
      [() => client.reserve({ asks }, { timeoutMS: 1 }), /write "timeoutMs"/],
      [async () => client.runValidator({ name: "v", mayrevoke: true }), /write "mayRevoke"/],
      [async () => new Quorate({ TLS: true }), 'Quorate has no option "TLS"; write "tls"'],
    ];
    for (const [call, message] of cases) await assert.rejects(call, { name: "TypeError", message });
    assert.deepEqual(await cluster.usage("general"), [0, 0]);
  });

  it("go ahead with any other unknown field, which is warned of once", async () => {
    for (const id of ["a", "b"]) await client.reserve({ id, asks, ticket: "OPS-1" });
    await client.validateQuota({ name: "general", spec: {} });
    await setImmediate();
    assert.deepEqual(await cluster.usage("general"), [0, 2]);
    assert.deepEqual(warnings, [
      'ReserveRequest has no field "ticket", so it is ignored',
      'ValidateQuotaRequest has no field "spec", so it is ignored; write subject: { case: "spec", value }',
    ]);
  });

  it("may have any keys in a map, and messages from an answer", async () => {
    const node = { labels: { Labels: "x", dry_run: "y" } };
    const { reservation } = await client.reserve({ asks: [{ node, count: 1 }] });
    assert.equal(
      (await client.reserve({ asks: [{ node: reservation.slots[0].node, count: 1 }] })).granted,
      true,
    );
    await setImmediate();
    assert.deepEqual(warnings, []);
  });

  it("may have a duration as text", async () => {
    const lifeOf = ({ reservation }) =>
      timestampMs(reservation.expireTime) - timestampMs(reservation.createTime);
    assert.equal(lifeOf(await client.reserve({ id: "x", asks, ttl: "5m" })), 300_000);
    assert.equal(lifeOf(await client.renewReservation({ id: "x", ttl: "1h0.5m250ms" })), 3_630_250);
    assert.equal(lifeOf(await client.renewReservation({ id: "x", ttl: { seconds: 7200n } })), 7_200_000);
    assert.equal(lifeOf(await client.getReservation({ id: "x" })), 7_200_000);
    const { generation } = await client.validateQuota({
      name: "absent",
      wait: "0s",
      subject: { case: "generation", value: 1n },
    });
    assert.equal(generation.validity, Validity.PENDING);

    for (const ttl of ["", "5", "5 m", "-5m", "1d", "5M", `${"9".repeat(400)}h`, 300])
      await assert.rejects(client.reserve({ asks, ttl }), {
        name: "TypeError",
        message: /^ttl: .* not a duration/,
      });
    await assert.rejects(client.reserve({ asks, ttl: "720h" }), { reason: "LIMIT_EXCEEDED" });
  });

  it("are repeated while the service is busy, but not when it holds too many reservations", async () => {
    const submit = cluster.ledger.submit.bind(cluster.ledger);
    const refusals = ["LEDGER_BUSY", "LEDGER_BUSY", "TOO_MANY"];
    cluster.ledger.submit = (...command) =>
      refusals.length > 0 ? Promise.reject(new Refusal(refusals.shift(), "no")) : submit(...command);
    await assert.rejects(client.reserve({ asks }), { code: "RESOURCE_EXHAUSTED", reason: "TOO_MANY" });
  });
});
