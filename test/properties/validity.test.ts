import assert from "node:assert/strict";
import fc from "fast-check";
import { Validity } from "../../src/gen/quorate/v1/quota_pb.js";
import { aQuota, aReporter } from "../support/builders.js";
import { anotherReplica, propertyOptions, SET_UPS } from "../support/replicas.js";

const VALIDATORS = ["a", "b", "c"];

/** For each generation, what each validator will say. PENDING is one that never answers. */
const opinions = fc.array(
  fc.array(fc.constantFrom("VALID", "VALID", "VALID", "VALID", "INVALID", "PENDING"), {
    minLength: 3,
    maxLength: 3,
  }),
  { minLength: 1, maxLength: 5 },
);

/** The opinions, and their reports in any order, each up to three times. */
const histories = opinions.chain((table) => {
  const reports = table.flatMap((row, index) =>
    row.flatMap((validity, at) =>
      validity === "PENDING" ? [] : [{ generation: index + 1, validator: VALIDATORS[at], validity }],
    ),
  );
  const order = fc
    .subarray([...reports, ...reports])
    .chain((repeats) =>
      fc.shuffledSubarray([...reports, ...repeats], { minLength: reports.length + repeats.length }),
    );
  return fc.tuple(fc.constant(table), order);
});

function model(table) {
  const validities = table.map((row) => ["INVALID", "PENDING", "VALID"].find((each) => row.includes(each)));
  return { validities, enforced: validities.lastIndexOf("VALID") + 1 };
}

for (const [name, setUp] of Object.entries(SET_UPS)) {
  describe(`validity, on ${name}`, () => {
    it("and the enforced generation depend on neither the order nor the repetition of verdicts", async function () {
      this.timeout(0);
      const property = async ([table, reports], mayRevoke, seed) => {
        const { cluster, replicas } = await setUp(seed);
        for (const validator of VALIDATORS) await cluster.register(aReporter(validator, { mayRevoke }));
        let applied = 0;
        const applyUpTo = async (generation) => {
          while (applied < generation) await cluster.apply(aQuota("q", { nodes: ++applied }, { uid: "uid" }));
        };

        const calls = [];
        for (const [turn, { generation, validator, validity }] of reports.entries()) {
          await applyUpTo(generation);
          const subject = { cluster: "local", quota: "q", uid: "uid", generation: BigInt(generation) };
          calls.push(
            replicas[turn % replicas.length].api.reportVerdict({
              ...subject,
              validator,
              validity: Validity[validity],
            }),
          );
        }
        await Promise.all([...calls, applyUpTo(table.length)]);

        const fresh = await anotherReplica(cluster);
        const { cursor } = await fresh.api.listQuotas({});
        for (const { api } of [...replicas, fresh]) {
          const { quota, history } = await api.getQuota({ cluster: "local", name: "q", atLeast: cursor });
          const validities = [quota.latest, ...history].map(({ validity }) => Validity[validity]).reverse();
          assert.deepEqual({ validities, enforced: Number(quota.usage?.limits.nodes ?? 0) }, model(table));
        }
      };
      await fc.assert(fc.asyncProperty(histories, fc.boolean(), fc.nat(), property), propertyOptions(60));
    });
  });
}
