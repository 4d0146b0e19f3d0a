// Programs that were written against the release, with today's service.
import assert from "node:assert/strict";
import { anAsk, TYPE } from "../support/builders.js";
import { needsRelease } from "../support/released.js";
import { quorate, serve } from "../support/service.js";

describe("today's service", function () {
  this.timeout(120_000);
  const release = needsRelease();
  let service;
  beforeEach(async () => (service = await serve(["--manifests", "examples/fleet"])));
  afterEach(() => service?.stop());

  it("answers the released command line", async () => {
    async function run(line, code, pattern) {
      const args = [...line.split(" "), "--server", service.addresses.grpc, "--timeout", "20s"];
      const result = await quorate(args, { main: release.main });
      assert.match(result.stdout + result.stderr, pattern, line);
      assert.equal(result.code, code, line);
    }
    const c5 = `-l ${TYPE}=c5.large --capacity cpu=2`;

    await run("validator apply -f examples/validators.yaml", 0, /karpenter/);
    await run("validate -f examples/fleet/quotas.yaml", 0, /c5-large.*valid/);
    await run(`reserve --id up --count 99 --min-count 1 ${c5}`, 0, /Reserved 6 of 99 nodes as "up"/);
    await run(`check ${c5}`, 1, /quota "c5-large" allows 10 nodes: 0 left, 1 asked for/);
    await run("why", 1, /c5-large[^]*"up"/);
    await run("describe quota c5-large", 0, /4 nodes of type c5.large/);
    await run("release up", 0, /"up"/);
    await run("get quotas -A", 0, /^us\/prod +gpus /m);
    await run("eligible --count 4 --labels pool=gpu --capacity nvidia.com/gpu=4", 0, /^eu\/prod +4 /m);
    await run("get quota missing", 2, /missing/);
  });

  it("answers every call of the released client", async () => {
    const { Quorate, QuorateError, ReservationState, Validity } = release.client;
    const inner = new Quorate({ address: service.addresses.grpc, autoscaler: "released" });
    const called = new Set(["constructor"]);
    const client = new Proxy({}, { get: (_, name) => (called.add(name), inner[name].bind(inner)) });
    async function all(list, field = "name") {
      const values = [];
      for await (const each of list) values.push(each[field]);
      return values;
    }

    try {
      const feed = client.watch({});
      assert.equal((await feed.next()).value.reset, true);
      const asks = [anAsk(99, { labels: { [TYPE]: "c5.large" }, capacity: { cpu: 2 }, minCount: 1 })];
      assert.equal((await client.checkCapacity({ asks })).allowances[0].count, 6);
      const { allowances, cursor } = await client.reserve({ id: "up", asks });
      assert.deepEqual([allowances[0].count, allowances[0].shortfalls[0].quota], [6, "c5-large"]);
      for await (const update of feed) if (update.cursor === cursor) break;

      assert.equal((await client.reserve({ asks })).granted, false);
      assert.deepEqual(await all(client.listDenials(), "autoscaler"), ["released"]);
      assert.deepEqual(await all(client.listReservations(), "id"), ["up"]);
      assert.equal((await client.getQuota({ name: "c5-large" })).quota.usage.reserved.nodes, "6");
      assert.equal((await client.renewReservation({ id: "up" })).reservation.state, ReservationState.OPEN);
      assert.equal(
        (await client.releaseReservation({ id: "up" })).reservation.state,
        ReservationState.RELEASED,
      );
      assert.deepEqual(await all(client.listQuotas()), ["c5-large", "cluster-wide", "gpus"]);
      await assert.rejects(
        client.getQuota({ name: "missing" }),
        (error) => error instanceof QuorateError && error.code === "NOT_FOUND",
      );

      const policy = { case: "policy", value: { allowedResources: ["cpu"] } };
      await client.registerValidator({ validator: { cluster: "local", name: "strict", kind: policy } });
      const spec = { limits: { resources: { nodes: "1" } } };
      const draft = await client.validateQuota({ name: "new", subject: { case: "spec", value: spec } });
      assert.equal(draft.generation.validity, Validity.INVALID);
      assert.ok((await all(client.listValidators())).includes("strict"));
      await client.unregisterValidator({ cluster: "local", name: "strict" });

      const judged = new Promise((resolve) =>
        client.runValidator({ name: "judge", judge: () => (resolve(), { valid: true }) }),
      );
      await judged;
      const { uid, latest } = (await client.getQuota({ name: "gpus" })).quota;
      const verdict = { quota: "gpus", uid, generation: latest.number, validity: Validity.VALID };
      assert.ok((await client.reportVerdict({ ...verdict, validator: "judge" })).cursor);

      assert.equal((await client.getCluster({ cluster: "eu/prod" })).cluster.name, "eu/prod");
      assert.ok((await client.getInventory({ inventory: "eu" })).clusters.length > 0);
      assert.ok((await all(client.listInventories())).includes("us"));
      assert.ok((await all(client.listClusters())).includes("us/edge"));
      assert.ok((await all(client.listNodes())).includes("general-1"));
      assert.ok((await all(client.listMachines({ cluster: "" }))).length > 0);
      assert.deepEqual(await all(client.listAssignments({ cluster: "" })), []);
      const roomFor = anAsk(4, { labels: { pool: "gpu" }, capacity: { "nvidia.com/gpu": 4 } });
      const { eligible } = await client.listEligibleClusters({ roomFor });
      assert.deepEqual(
        eligible.map(({ cluster }) => cluster.name),
        ["eu/prod"],
      );
    } finally {
      client.close();
    }
    assert.deepEqual(
      Object.getOwnPropertyNames(Quorate.prototype).filter((name) => !called.has(name)),
      [],
    );
  });
});
