import assert from "node:assert/strict";
import { projectPod } from "../../src/kube/pod.js";
import { formatQuantity, parseQuantity } from "../../src/model/quantity.js";
import { parseSelectorText } from "../../src/model/selector-text.js";
import { obstaclesTo } from "../../src/explain/pod-obstacles.js";
import { GPU, ZONE } from "../support/builders.js";

const asking = (requests, more) => ({ resources: { requests }, ...more });
const sidecar = (requests) => asking(requests, { restartPolicy: "Always" });
const is = (key, operator, ...values) => ({ key, operator, values });
const withTerms = (...nodeSelectorTerms) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
});
const anyOf = (...terms) => withTerms(...terms.map((term) => ({ matchExpressions: [term].flat() })));

describe("a pod's requests", () => {
  const containers = [asking({ cpu: "1" }), asking({ cpu: "500m" })];
  const cases = [
    ["are its containers' together", {}, "1500m"],
    [
      "are at least the largest init container's",
      { initContainers: [asking({ cpu: 2 }), asking({ cpu: 3 })] },
      "3",
    ],
    ["include sidecars", { initContainers: [sidecar({ cpu: 1 })] }, "2500m"],
    [
      "add to an init container only the sidecars before it",
      { initContainers: [sidecar({ cpu: 1 }), asking({ cpu: 4 }), sidecar({ cpu: 2 })] },
      "5",
    ],
    ["are the pod's own, with its overhead", asking({ cpu: 4 }, { overhead: { cpu: "250m" } }), "4250m"],
    ["keep the containers' for a resource that the pod leaves out", asking({ memory: "1Gi" }), "1500m"],
  ];
  for (const [what, spec, cpu] of cases)
    it(what, () =>
      assert.equal(
        formatQuantity(projectPod({ spec: { containers, ...spec } }).requests.get("cpu"), "cpu"),
        cpu,
      ),
    );
});

describe("the quotas between a pod and a node", () => {
  const amounts = (each) =>
    new Map(Object.entries(each).map(([key, value]) => [key, parseQuantity(String(value))]));
  function quota(selector, headroom = { nodes: 0 }, { limit = 10, denied = [] } = {}) {
    const limits = Object.fromEntries(Object.keys(headroom).map((key) => [key, limit]));
    return {
      selector: selector ? parseSelectorText(selector) : [],
      headroom: amounts(headroom),
      limits: amounts(limits),
      denied,
    };
  }
  const ban = (selector) => quota(selector, { nodes: 0 }, { limit: 0 });
  const inA = { nodeSelector: { pool: "a" } };
  const inAOrB = anyOf(is("pool", "In", "a"), is("pool", "In", "b"));
  const [ALL, SOME, MAYBE] = ["all", "some", "all, by the machine"];

  const cases = [
    ["none with room", {}, [quota("", { nodes: 1, cpu: 2 })], false, []],
    ["one with less than the request", {}, [quota("", { cpu: 1 })], true, [ALL]],
    ["one without memory, which it does not request", {}, [quota("", { memory: 0 })], true, [ALL]],
    ["none without GPUs, which it does not request", {}, [quota("", { [GPU]: 0 })], false, []],
    [
      "one without GPUs on the pool that it is pinned to",
      inA,
      [quota("pool=a", { [GPU]: 0 })],
      false,
      [MAYBE],
    ],
    [
      "one too full for the last machine asked for",
      {},
      [quota("", { cpu: 3 }, { denied: ["cpu"] })],
      false,
      [MAYBE],
    ],
    ["its own pool's, and no other's", inA, [quota("pool=a"), quota("pool=b")], true, [ALL]],
    ["one that it could go around", {}, [quota("pool=a")], false, [SOME]],
    ["one on one of its alternatives", inAOrB, [quota("pool=a")], false, [SOME]],
    [
      "two that cover its alternatives together",
      inAOrB,
      [quota("pool=a"), ban("pool=b")],
      true,
      [SOME, SOME],
    ],
    ["two that cover every node together", {}, [quota("pool=a"), quota("pool!=a")], true, [SOME, SOME]],
    ["none on a zone that it rules out", anyOf(is(ZONE, "NotIn", "a")), [quota(`${ZONE}=a`)], false, []],
    ["none on a term that its nodeSelector contradicts", { ...inA, ...inAOrB }, [quota("pool=b")], false, []],
    [
      "one on the successor of its label",
      { nodeSelector: { "failure-domain.beta.kubernetes.io/zone": "a" } },
      [quota(`${ZONE}=a`)],
      true,
      [ALL],
    ],
    [
      "one on all numbers between its bounds",
      anyOf([is("n", "Gt", "2"), is("n", "Lt", "5")]),
      [quota("n in (3,4)"), quota("n=5")],
      true,
      [ALL],
    ],
    ["one on some numbers above its bound", anyOf(is("n", "Gt", "2")), [quota("n in (3,4)")], false, [SOME]],
    ["no ban that it can go around", {}, [ban("pool=a")], false, []],
  ];
  for (const [what, spec, quotas, isBlocked, expected] of cases)
    it(`are ${what}`, () => {
      const found = obstaclesTo(projectPod({ spec: { containers: [asking({ cpu: 2 })], ...spec } }), quotas);
      const words = found.obstacles.map(({ coversAll, isCertain }) =>
        coversAll ? (isCertain ? ALL : MAYBE) : SOME,
      );
      assert.deepEqual([found.isBlocked, words], [isBlocked, expected]);
    });

  it("leave out the terms that no new node can meet", () => {
    const spec = withTerms({}, { matchFields: [is("metadata.name", "In", "node-1")] });
    assert.deepEqual(projectPod({ spec }).terms, []);
  });
});
