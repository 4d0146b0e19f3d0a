import assert from "node:assert/strict";
import fc from "fast-check";
import { admissionOf, listTypes } from "../support/admission.js";
import { aQuota, TYPE, ZONE } from "../support/builders.js";
import { aCluster } from "../support/cluster.js";
import { propertyOptions } from "../support/replicas.js";
import { aNewClaim, CAPACITY_TYPE, launched } from "../support/stand-ins/karpenter.js";

const [FAMILY, CHIP] = ["karpenter.k8s.aws/instance-family", "karpenter.k8s.aws/instance-gpu-name"];
const TYPES = {
  c2: { cpu: 2, labels: { [FAMILY]: "c" } },
  c8: { cpu: 8, labels: { [FAMILY]: "c" } },
  m4: { cpu: 4, labels: { [FAMILY]: "m" } },
  g6: { cpu: 6, labels: { [FAMILY]: "g", [CHIP]: "t4" } },
};
const VALUES = {
  [TYPE]: Object.keys(TYPES),
  [ZONE]: ["a", "b", "c"],
  [CAPACITY_TYPE]: ["spot", "on-demand"],
  [FAMILY]: ["c", "m", "g"],
  [CHIP]: ["t4", "a100"],
};

const some = (key) => fc.subarray(VALUES[key], { minLength: 1 });
const requirement = fc.constantFrom(...Object.keys(VALUES)).chain((key) =>
  fc.oneof(
    {
      weight: 4,
      arbitrary: fc.record({
        key: fc.constant(key),
        operator: fc.constantFrom("In", "In", "NotIn"),
        values: some(key),
      }),
    },
    // To the service, a claim that lists no zones may get none. Here each gets one.
    fc.record({
      key: fc.constant(key),
      operator: fc.constantFrom("Exists", key === ZONE ? "Exists" : "DoesNotExist"),
    }),
  ),
);
const quota = fc.record({
  matchExpressions: fc.array(requirement, { maxLength: 2 }),
  resource: fc.constantFrom("cpu", "nodes"),
  limit: fc.nat(3),
});
const claim = fc.record({
  types: some(TYPE),
  zones: fc.option(some(ZONE), { nil: undefined }),
  capacityTypes: some(CAPACITY_TYPE),
  pick: fc.nat(),
  launchNow: fc.boolean(),
});

function matches(requirements, labels) {
  return requirements.every(({ key, operator, values }) => {
    const outcomes = {
      In: values?.includes(labels[key]),
      NotIn: !values?.includes(labels[key]),
      Exists: key in labels,
      DoesNotExist: !(key in labels),
    };
    return outcomes[operator];
  });
}

/** The labels of every node that a claim could become. No quota names the zone "d". */
function outcomesOf({ metadata, spec }) {
  const all = VALUES[TYPE].flatMap((type) =>
    [...VALUES[ZONE], "d"].flatMap((zone) =>
      VALUES[CAPACITY_TYPE].map((kind) => ({
        ...metadata.labels,
        ...TYPES[type].labels,
        [TYPE]: type,
        [ZONE]: zone,
        [CAPACITY_TYPE]: kind,
      })),
    ),
  );
  return all.filter((labels) => matches(spec.requirements, labels));
}

describe("narrowing, against every outcome of each launch", () => {
  it("lets no outcome overshoot, and refuses only when none fits", async function () {
    this.timeout(0);
    const property = fc.asyncProperty(
      fc.array(quota, { minLength: 1, maxLength: 4 }),
      fc.array(claim, { maxLength: 6 }),
      async (written, claims) => {
        const quotas = written.map((each) => ({
          ...each,
          limit: each.limit * (each.resource === "cpu" ? 5 : 1),
        }));
        const cluster = await aCluster(
          quotas.map(({ resource, limit, matchExpressions }, n) =>
            aQuota(`q${n}`, { [resource]: limit }, { selector: { matchExpressions } }),
          ),
        );
        await listTypes(cluster, TYPES);
        const costOf = ({ resource, matchExpressions }, labels) =>
          Number(matches(matchExpressions, labels)) * (resource === "cpu" ? TYPES[labels[TYPE]].cpu : 1);

        // Each claim's outcomes; just one once it is launched.
        const admitted = [];
        const worst = (each, all) =>
          all.reduce((sum, outcomes) => sum + Math.max(...outcomes.map((labels) => costOf(each, labels))), 0);
        const fits = (all) => quotas.every((each) => worst(each, all) <= each.limit);
        let isAllLaunched = true;
        for (const { types, pick, launchNow, ...options } of claims) {
          const asked = aNewClaim(types, options);
          const { claim } = await admissionOf(cluster).claim(asked);
          if (!claim) {
            if (isAllLaunched) assert.ok(!outcomesOf(asked).some((labels) => fits([...admitted, [labels]])));
            continue;
          }
          const outcomes = outcomesOf(claim);
          assert.ok(outcomes.length > 0 && fits([...admitted, outcomes]));
          const labels = outcomes[pick % outcomes.length];
          await cluster.apply(
            claim,
            ...(launchNow ? [launched(claim, labels, { cpu: TYPES[labels[TYPE]].cpu })] : []),
          );
          admitted.push(launchNow ? [labels] : outcomes);
          isAllLaunched &&= launchNow;
        }
      },
    );
    await fc.assert(property, propertyOptions(150));
  });
});
