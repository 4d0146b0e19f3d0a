import assert from "node:assert/strict";
import { Severity } from "../../src/gen/quorate/v1/finding_pb.js";
import { MINUTE } from "../../src/model/limits.js";
import { aFleetQuota, anAsk, aQuota, aReporter, someNodes } from "../support/builders.js";
import { Cluster, refuses } from "../support/cluster.js";
import { aFleet } from "../support/fleet.js";
import { aFleetWith, asTenant } from "../support/fleet-quotas.js";

const headings = ({ findings }) =>
  findings.map(({ severity, reason, cluster, quota, fleetQuota }) =>
    `${Severity[severity]} ${reason} ${cluster} ${fleetQuota ? "*/" : ""}${quota}`.trim(),
  );
const commandsOf = ({ remedies }) => remedies.map(({ command }) => command.join(" "));
const holdersOf = ({ holders }) =>
  holders.map(({ kind, cluster, share, amounts }) =>
    [kind.case, cluster, share, amounts.nodes].filter(Boolean).join(" "),
  );

describe("Explain, under a FleetQuota", () => {
  it("names holders by cluster and share, and the share that room is kept for", async () => {
    const shares = [{ name: "inference", select: { team: "inference" }, guaranteed: { nodes: 5 } }];
    const { fleet, euA, euB, usA } = await aFleetWith([aFleetQuota("h100", { nodes: 10 }, { shares })]);
    await euB.apply(...someNodes(4));
    await usA.reserve(anAsk(2, { labels: { team: "inference" } }), { id: "within" });
    await usA.reserve(anAsk(1), { id: "spare" });
    assert.deepEqual(headings(await fleet.api.explain({})), ["WARNING QuotaFull * */h100"]);

    await euA.reserve(anAsk(1));
    const answer = await fleet.api.explain({});
    assert.deepEqual(headings(answer), ["ERROR QuotaFull eu/a */h100"]);
    const [finding] = answer.findings;
    assert.deepEqual(
      [finding.cause, ...finding.details, finding.limits[0].guaranteedTo],
      [
        'Fleet quota "h100" has too little room. It allows 10 nodes: 4 used, 3 reserved.',
        'Room is kept for the share "inference", which is guaranteed 5 nodes and has 2.',
        ["inference"],
      ],
    );
    assert.deepEqual(holdersOf(finding), [
      "nodes eu/b 4",
      "reservation us/a inference 2",
      "reservation us/a 1",
    ]);
    assert.deepEqual(commandsOf(finding), [
      "kubectl edit fleetquota h100",
      "kubectl edit fleetquota h100",
      "quorate release spare --cluster us/a",
    ]);

    const [ofTenant] = (await asTenant(fleet, "eu").explain({ cluster: "eu/a" })).findings;
    assert.deepEqual(holdersOf(ofTenant), ["nodes eu/b 4", "others inference 2", "others 1"]);
  });

  it("tells it from a cluster's own quota of the same name", async () => {
    const { fleet, euA } = await aFleetWith([aFleetQuota("all", { nodes: 9 })]);
    await euA.apply(aQuota("all", { nodes: 1 }));
    await euA.reserve(anAsk(2));
    const about = async (request) => {
      const answer = await fleet.api.explain({ quota: "all", ...request });
      return [...headings(answer), answer.denials.length];
    };
    assert.deepEqual(await about({ cluster: "eu/a" }), ["ERROR QuotaFull eu/a all", 1]);
    for (const request of [{ cluster: "eu/a", fleetQuota: true }, { cluster: "*" }])
      assert.deepEqual(await about(request), ["INFO QuotaHasRoom * */all", 0]);
    await refuses(about({ cluster: "us/a" }), "QUOTA_NOT_FOUND");
    await refuses(about({ cluster: "*", quota: "none" }), "QUOTA_NOT_FOUND");
  });

  it("says which members block it, for as long as they do, and that an edit is rejected", async () => {
    const { fleet, hub, euA, usA } = await aFleetWith([
      aFleetQuota("all", { nodes: 9 }, { requireCurrent: true }),
    ]);
    await fleet.pass(2 * MINUTE, { unseen: [usA] });
    await euA.reserve(anAsk(1));
    const explain = (more) => fleet.api.explain({ cluster: "eu/a", ...more });
    assert.deepEqual(headings(await explain()), [
      "ERROR FleetNotCurrent * */all",
      "WARNING MembersStale * */all",
    ]);
    const asked = await explain({ ask: anAsk(1) });
    assert.deepEqual(headings(asked), ["ERROR FleetNotCurrent eu/a */all"]);
    assert.match(asked.findings[0].details[0], /"us\/a"/);

    await usA.confirm();
    await hub.apply(aFleetQuota("all", { nodes: -1 }));
    const answer = await explain();
    assert.deepEqual(headings(answer), ["WARNING EditRejected * */all"]);
    assert.deepEqual(commandsOf(answer.findings[0]), ["kubectl edit fleetquota all"]);
  });

  it("says that an ask waits for the verdict on one that may have been in force", async () => {
    const fleet = await aFleet([], { loading: true });
    await fleet.hub.register(aReporter("judge", { fleetQuotas: true }));
    await fleet.hub.apply(aFleetQuota("all", { nodes: 10 }));
    await fleet.hub.confirm();
    const explain = async (more) => headings(await fleet.api.explain({ cluster: "local", ...more }));
    assert.deepEqual(await explain({ ask: anAsk(1) }), ["ERROR QuotaPending local */all"]);
    assert.deepEqual(await explain(), ["WARNING EditPending * */all"]);
    await new Cluster(fleet.hub, "*", "*").report("judge", "all", 1, "VALID");
    assert.deepEqual(await explain({ ask: anAsk(1) }), []);
  });
});
