import assert from "node:assert/strict";
import { status } from "@grpc/grpc-js";
import { MINUTE } from "../../src/model/limits.js";
import { aFleetQuota, aQuota, TYPE } from "../support/builders.js";
import { QUIET } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { aFleet, reasonsOf } from "../support/fleet.js";
import { aProfile } from "../support/fleet-objects.js";
import { listening } from "../support/listening.js";
import { anExpander, aProxy, stoppedAfterEach } from "../support/plug-ins.js";
import { anAutoscaler } from "../support/stand-ins/cluster-autoscaler.js";
import { aProvider, aTemplate } from "../support/stand-ins/provider.js";

const GROUP = { id: "a", labels: { [TYPE]: "small" }, capacity: { cpu: 2 } };
const HOLD = { prefer: ["least-waste"], ttl: 20 * MINUTE, statusConfigMapName: "status" };

describe("Cluster Autoscaler's plug-ins under a FleetQuota", () => {
  const keep = stoppedAfterEach();

  /** The plug-ins are those of the hub, and allow all when they cannot decide. */
  async function aStage(quota) {
    const fleet = await aFleet([aProfile("eu/other")]);
    const other = await fleet.watch("eu/other");
    await fleet.hub.apply(quota);
    const server = keep(await listening(fleet.hub)).addresses.grpc;
    const provider = keep(await aProvider({ groups: [GROUP] }));

    async function expander(settings) {
      const { address } = keep(await anExpander({ server, ...settings }));
      const autoscaler = keep(anAutoscaler({ address: provider.address, expander: { address } }));
      const templates = { a: aTemplate(GROUP) };
      return async (count) =>
        (await autoscaler.expander.bestOptions({ options: [{ group: "a", count }], templates })).options
          .length === 1;
    }
    async function proxy() {
      const { address } = keep(await aProxy({ server, provider: provider.address }));
      return keep(anAutoscaler({ address }));
    }
    return { fleet, other, expander, proxy };
  }

  async function aBlockedStage() {
    const stage = await aStage(aFleetQuota("all", { nodes: 10 }, { requireCurrent: true }));
    await stage.fleet.pass(2 * MINUTE, { unseen: [stage.other] });
    return stage;
  }

  for (const [name, settings] of Object.entries({ expander: {}, "holding expander": { hold: HOLD } })) {
    it(`the ${name} takes a denial with only a problem for a denial, and records it`, async () => {
      const { fleet, other, expander } = await aBlockedStage();
      const allows = await expander(settings);
      assert.equal(await allows(1), false);
      await eventually(async () => {
        const { denials } = await fleet.api.listDenials({ cluster: "local" });
        assert.deepEqual(reasonsOf(denials[0].problems), ["FleetNotCurrent"]);
      });
      await other.confirm();
      assert.equal(await allows(1), true);
    });
  }

  it("the proxy shows the group as full, and refuses an increase with the problem", async () => {
    const autoscaler = await (await aBlockedStage()).proxy();
    assert.equal((await autoscaler.look())[0].maxSize, 0);
    await assert.rejects(autoscaler.provider.nodeGroupIncreaseSize({ id: "a", delta: 1 }), {
      code: status.RESOURCE_EXHAUSTED,
      details: 'fleet quota "all" has requireCurrent, and 1 of its clusters is not CURRENT',
    });
  });

  it("tell it from the cluster's own quota of the same name and limit", async () => {
    const { fleet, expander } = await aStage(aFleetQuota("all", { nodes: 1 }));
    const reasons = [];
    const allows = await expander({ log: { ...QUIET, info: ({ reason }) => reasons.push(reason) } });
    await allows(2);
    await fleet.hub.delete("FleetQuota", "all");
    await fleet.hub.apply(aQuota("all", { nodes: 1 }));
    await allows(2);
    const figures = '"all" allows 1 nodes: 1 left, 2 asked for';
    assert.deepEqual(reasons, [`fleet quota ${figures}`, `quota ${figures}`]);
  });
});
