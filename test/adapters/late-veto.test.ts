import assert from "node:assert/strict";
import { create } from "@bufbuild/protobuf";
import { Gate } from "../../src/adapters/cluster-autoscaler/gate.js";
import { Holder } from "../../src/adapters/cluster-autoscaler/hold/chooser.js";
import { CandidatesSchema } from "../../src/gen/autoscaler/expander_pb.js";
import { aQuota } from "../support/builders.js";
import { aCluster, QUIET } from "../support/cluster.js";

describe("the holding expander, when the answer to its Reserve is lost", () => {
  /** How many nodes stay reserved, if `timeLeft` remains for a step once the call has failed. */
  async function reservedWith(timeLeft) {
    const cluster = await aCluster([aQuota("all", { nodes: 10 })]);
    const local = (method) => (request) => cluster.api[method]({ ...request, cluster: "local" });
    let [timeout, released] = [1000, undefined];
    const client = {
      listQuotas: () => [],
      checkCapacity: local("checkCapacity"),
      releaseReservation: (request) => (released = local("releaseReservation")(request)),
      async reserve(request) {
        await local("reserve")(request);
        timeout = timeLeft;
        throw new Error("timed out");
      },
    };
    const gate = new Gate(
      client,
      { enforce: true, whenUnavailable: "deny", autoscaler: "ca" },
      QUIET,
      "expander",
    );
    const holder = new Holder(gate, { prefer: [], ttl: 60_000 });
    const candidates = create(CandidatesSchema, { options: [{ group: "workers", count: 8 }] });
    await assert.rejects(holder.choose(candidates, { peer: "peer", timeout: () => timeout }), /timed out/);
    await released;
    return (await cluster.usage("all"))[1];
  }

  it("gives the room back if its veto is in time", async () => assert.equal(await reservedWith(1000), 0));

  it("keeps the room if its veto comes too late, since the autoscaler then goes on without it", async () =>
    assert.equal(await reservedWith(1), 8));
});
