import assert from "node:assert/strict";
import { Kind, Validity } from "../../clients/typescript/index.js";
import { aQuota, aReporter } from "../support/builders.js";
import { eventually } from "../support/eventually.js";
import { aStage } from "../support/stage.js";

describe("a running validator", () => {
  const stage = aStage();
  const limit = (nodes) => aQuota("general", { nodes });
  const upTo =
    (most) =>
    ({ spec }) =>
      Number(spec.limits.resources.nodes) <= most
        ? { valid: true }
        : { valid: false, message: `at most ${most}` };
  const stands = (cluster, ...standing) =>
    eventually(async () => assert.deepEqual(await cluster.standing("general"), standing));
  const becomes = (running, status) => eventually(() => assert.equal(running.status, status));

  async function run(address, options) {
    const errors = [];
    const running = stage
      .client(address)
      .runValidator({ name: "mine", onError: (error) => errors.push(error), ...options });
    await eventually(() => assert.notEqual(running.status, "connecting"));
    return Object.assign(running, { errors });
  }

  it("judges each generation, and stays registered once it is stopped", async () => {
    const { cluster, address } = await stage.service([limit(10)]);
    const running = await run(address, { judge: upTo(50) });
    await stands(cluster, "VALID", 1);
    await cluster.apply(limit(99));
    await stands(cluster, "INVALID", 1);
    assert.equal((await cluster.quota("general")).latest.verdicts.at(-1).message, "at most 50");

    await running.stop();
    await cluster.apply(limit(20));
    assert.deepEqual(await cluster.standing("general"), ["PENDING", 1]);
    assert.deepEqual([running.status, running.errors], ["stopped", []]);
  });

  it("registers again with a service that has restarted", async () => {
    const proxy = await stage.proxy((await stage.service()).address);
    await run(proxy.address, { judge: upTo(50) });

    const { cluster, address } = await stage.service([limit(99)]);
    proxy.pointAt(address);
    proxy.cut();
    await stands(cluster, "INVALID", 1);
  });

  it("is asked again when its judge throws, or gives no verdict", async () => {
    const { cluster, address } = await stage.service([limit(10)]);
    const judges = [() => Promise.reject(new Error("the cloud is down")), () => ({}), upTo(5)];
    const { errors } = await run(address, { judge: (review) => judges.shift()(review) });
    await stands(cluster, "INVALID", 1);
    assert.match(errors.join("\n"), /^Error: the cloud is down\nTypeError: judge must return[^\n]*$/);
  });

  it("stops without waiting for a judge that never answers", async () => {
    const { address } = await stage.service([limit(10)]);
    const running = await run(address, { judge: () => new Promise(() => undefined) });
    await running.stop();
    assert.deepEqual([running.status, running.errors], ["stopped", []]);
  });

  it("fails when its name is taken", async () => {
    const { cluster, address } = await stage.service();
    await cluster.register(aReporter("mine"));
    const { done } = stage.client(address).runValidator({ name: "mine", judge: upTo(50) });
    await assert.rejects(done, { reason: "VALIDATOR_OVERLAPS" });
  });

  it("does not flap beside another revision that disagrees, even when both lose their connections", async () => {
    const { cluster, address } = await stage.service([limit(30)]);
    const proxy = await stage.proxy(address);
    const old = await run(proxy.address, { revision: 1, judge: upTo(50) });
    await stands(cluster, "VALID", 1);
    const feed = stage.client(address).watch({ kinds: [Kind.QUOTA], changesOnly: true });
    await feed.next();

    await run(proxy.address, { revision: 2, judge: upTo(20) });
    await becomes(old, "standby");
    await stands(cluster, "INVALID", 1);
    proxy.cut();
    const restarted = await run(proxy.address, { revision: 1, judge: upTo(50) });
    await cluster.apply(limit(40));
    await stands(cluster, "INVALID", 1);
    await cluster.apply(limit(15));

    const seen = [];
    for await (const { changes } of feed) {
      seen.push(
        ...changes.map(
          ({ object: { value } }) => `${value.latest.number} ${Validity[value.latest.validity]}`,
        ),
      );
      if (seen.includes("3 VALID")) break;
    }
    assert.deepEqual(seen, ["1 PENDING", "1 INVALID", "2 PENDING", "2 INVALID", "3 PENDING", "3 VALID"]);
    assert.deepEqual([old.status, restarted.status], ["standby", "standby"]);
  });

  it("takes over from stand-by once the higher revision is removed", async () => {
    const { cluster, address } = await stage.service([limit(99)]);
    await cluster.register(aReporter("mine", { cluster: "local", revision: 2 }));
    const running = await run(address, { revision: 1, judge: upTo(50) });
    assert.equal(running.status, "standby");

    await cluster.api.unregisterValidator({ cluster: "local", name: "mine" });
    await becomes(running, "active");
    await stands(cluster, "INVALID", 1);
  });
});
