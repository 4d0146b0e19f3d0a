import assert from "node:assert/strict";
import { parseStatus, StatusHistory } from "../../src/adapters/cluster-autoscaler/hold/status.js";

describe("the machines that Cluster Autoscaler's status says may still fill a slot", () => {
  const GRANT = 5000;

  /** Each status is `[seconds, target, registered, isBackedOff]`. */
  function expected(...statuses) {
    const history = new StatusHistory();
    for (const [seconds, target, registered, isBackedOff = false] of statuses)
      history.add({ time: seconds * 1000, groups: new Map([["g", { target, registered, isBackedOff }]]) });
    return history.expected(["g"], GRANT);
  }

  it("are unknown until there is a status from before the grant and one from after it", () => {
    assert.equal(expected([0, 2, 2]), Infinity);
    assert.equal(expected([10, 2, 2]), Infinity);
    assert.equal(expected([0, 2, 2], [10, 2, 2]), 0);
  });

  it("include nodes that registered so lately that the service may not have seen them", () => {
    assert.equal(expected([0, 2, 2], [10, 7, 2], [20, 7, 6]), 5);
    assert.equal(expected([0, 2, 2], [10, 7, 2], [20, 7, 6], [90, 7, 6]), 1);
  });

  it("are unknown for two minutes after an increase that failed, since the cloud may have grown regardless", () => {
    assert.equal(expected([0, 2, 2], [100, 2, 2, true]), Infinity);
    assert.equal(expected([0, 2, 2], [130, 2, 2, true]), 0);
  });

  it("are read from the ConfigMap, whose time has the autoscaler's zone", () => {
    const status = parseStatus(`
time: 2026-01-02 15:04:05.123456789 +0100 CET
nodeGroups:
- name: g
  health: { cloudProviderTarget: 4, nodeCounts: { registered: { total: 3, beingDeleted: 1 } } }
  scaleUp: { status: Backoff }`);
    assert.equal(new Date(status.time).toISOString(), "2026-01-02T14:04:05.123Z");
    assert.deepEqual([...status.groups], [["g", { target: 4, registered: 2, isBackedOff: true }]]);
  });
});
