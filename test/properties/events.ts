// Everything that can happen to a small cluster. Names are few, so that events keep running into each other.
import fc from "fast-check";
import { aClaim, anAsk, aNode, aQuota, GPU, TYPE, ZONE } from "../support/builders.js";

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const some = (model) => fc.record(model, { requiredKeys: [], noNullPrototype: true });
const named = (prefix, count) => fc.integer({ min: 1, max: count }).map((number) => `${prefix}${number}`);

const value = fc.constantFrom("a", "b");
const labels = some({ [ZONE]: value, [TYPE]: value, "kubernetes.io/hostname": value });
const capacity = some({ cpu: fc.constantFrom(2, 4), [GPU]: fc.constantFrom(0, 1) });
const [nodeName, claimName, quotaName, id] = [
  named("node", 5),
  named("claim", 3),
  named("quota", 3),
  named("r", 12),
];
const part = {
  labels,
  providerID: maybe(named("aws://", 4)),
  reservation: maybe(maybe(id)),
  uid: fc.constantFrom("1", "1", "1", "2"),
};

const requirement = fc
  .tuple(
    fc.constantFrom(ZONE, ZONE, TYPE, "kubernetes.io/hostname"),
    fc.constantFrom("In", "NotIn", "Exists", "DoesNotExist"),
    value,
  )
  .map(([key, operator, each]) => ({ key, operator, values: operator.endsWith("In") ? [each] : [] }));
export const selector = fc
  .array(requirement, { maxLength: 1 })
  .map((matchExpressions) => ({ matchExpressions }));

const limits = some({ nodes: fc.integer({ min: -1, max: 10 }), cpu: fc.nat(30), [GPU]: fc.nat(4) });
export const quota = fc
  .tuple(quotaName, limits, fc.record({ selector, labels }))
  .map((all) => aQuota(...all));
export const node = fc.tuple(nodeName, fc.record({ ...part, capacity })).map((all) => aNode(...all));
const claim = fc
  .tuple(
    claimName,
    fc.record({
      ...part,
      capacity: maybe(capacity),
      nodeName: maybe(nodeName),
      oneOf: some({ [TYPE]: fc.constant(["a", "b"]) }),
    }),
  )
  .map((all) => aClaim(...all));

export const ask = fc
  .record({
    count: fc.integer({ min: 1, max: 4 }),
    all: fc.boolean(),
    labels,
    capacity,
    vague: fc.boolean(),
    replaces: fc.array(nodeName, { maxLength: 2 }),
  })
  .map(({ count, all, vague, ...rest }) =>
    anAsk(count, {
      ...rest,
      minCount: all ? count : 1,
      undecided: vague && !rest.labels[ZONE] ? { [ZONE]: ["a", "b"] } : {},
    }),
  );

const reserve = fc.record({
  id,
  asks: fc.array(ask, { minLength: 1, maxLength: 2 }),
  claimable: fc.constantFrom(false, false, true),
});
const gone = fc.oneof(
  ...Object.entries({ Node: nodeName, NodeClaim: claimName, CapacityQuota: quotaName }).map(([kind, name]) =>
    fc.record({ kind: fc.constant(kind), name }),
  ),
);

const event = fc.oneof(
  { weight: 6, arbitrary: fc.record({ apply: fc.oneof(quota, node, node, claim) }) },
  { weight: 6, arbitrary: fc.record({ reserve }) },
  { weight: 2, arbitrary: fc.record({ gone }) },
  {
    weight: 1,
    arbitrary: fc.record({ release: fc.record({ id, keepOpen: fc.array(fc.nat(2), { maxLength: 2 }) }) }),
  },
  { weight: 1, arbitrary: fc.record({ minutes: fc.constantFrom(1, 15, 61) }) },
);

/** The events of a round happen at once. */
export const rounds = fc.array(fc.array(event, { minLength: 1, maxLength: 5 }), {
  minLength: 5,
  maxLength: 12,
});
