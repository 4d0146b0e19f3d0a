import assert from "node:assert/strict";
import { isMadeFor, namesFor } from "../../../src/fleet/assignments/ownership.js";
import { annotationsFor, projectMemberNamespace } from "../../../src/kube/assignments/member-namespace.js";

const PAIR = { namespace: "team", cluster: "eu/prod" };
const CREATED = "2026-03-01T12:00:00Z";

function isOurs({ seal, manager = "quorate", time = CREATED, pair = PAIR }) {
  const annotations = {
    ...annotationsFor({ ...pair, hubUid: "h", objectUid: "o" }),
    "quorate.dev/uid": seal,
  };
  const fieldsV1 = { "f:metadata": { "f:annotations": { "f:quorate.dev/assignment-uid": {} } } };
  const managedFields = [{ manager, time, fieldsV1 }];
  const metadata = { name: "team", uid: "own", creationTimestamp: CREATED, annotations, managedFields };
  return isMadeFor(projectMemberNamespace({ metadata }), PAIR);
}

describe("whose a member's namespace is", () => {
  for (const [what, namespace, expected] of [
    ["one that carries its own uid, whoever manages its fields", { seal: "own", manager: "kubectl" }, true],
    ["one that we have only just created", {}, true],
    ["one that carries another's uid", { seal: "original" }, false],
    ["one that somebody else created with our annotations", { manager: "kubectl" }, false],
    ["one that was restored with its old managers", { time: "2026-03-01T11:00:00Z" }, false],
    [
      "one made under another name of the cluster",
      { seal: "own", pair: { ...PAIR, cluster: "us/prod" } },
      false,
    ],
  ]) {
    it(`${expected ? "owns" : "disowns"} ${what}`, () => assert.equal(isOurs(namespace), expected));
  }

  it("has a suffix that never changes", () => {
    assert.deepEqual(namesFor(PAIR, "h"), ["team", "team-9518ef7d"]);
  });
});
