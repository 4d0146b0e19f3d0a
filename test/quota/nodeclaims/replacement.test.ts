import assert from "node:assert/strict";
import { admissionOf, listTypes, named } from "../../support/admission.js";
import { aQuota, TYPE } from "../../support/builders.js";
import { aStage } from "../../support/stage.js";
import { aNewClaim, launched } from "../../support/stand-ins/karpenter.js";

const BLOCKED = ["ReplacementBlocked"];

describe("a replacement that a full quota blocks", () => {
  const stage = aStage();

  async function setUp(options, quota = aQuota("cpus", { cpu: 8 })) {
    const old = launched(named(aNewClaim(["c8"])), { [TYPE]: "c8" }, { cpu: 8 });
    const { cluster, run } = await stage.service([quota, old], options);
    await listTypes(cluster, { c8: { cpu: 8 }, c16: { cpu: 16 } });
    const conditions = [{ type: "DisruptionReason", status: "True" }];
    return {
      cluster,
      run,
      mark: (more) =>
        cluster.apply({
          ...old,
          metadata: { ...old.metadata, ...more },
          status: { ...old.status, conditions },
        }),
      unmark: () => cluster.apply(old),
      claim: async (more) => (await admissionOf(cluster).claim(aNewClaim(["c16"], more))).refusal,
      async problems() {
        const { denials } = await cluster.api.listDenials({ cluster: "local" });
        assert.equal(denials.length, 1);
        return denials[0].problems.map(({ reason }) => reason);
      },
    };
  }

  it("is told to Karpenter, and by why with the flag, until there is room", async () => {
    const { cluster, run, mark, claim } = await setUp();
    await mark();
    assert.match(await claim(), /^quota "cpus" allows 8 cpu: .*; without surge, .*security updates$/);
    const { code, stdout } = await run("why");
    assert.equal(code, 1);
    assert.match(
      stdout,
      /^Replacements in NodePool "default" are blocked, and so are its security updates\.\n.*"cpus".*\n.*--max-surge 1\n/,
    );
    await cluster.apply(aQuota("cpus", { cpu: 24 }));
    assert.equal((await run("why")).code, 0);
  });

  it("is recorded although the pool was denied a moment before", async () => {
    const { cluster, mark, claim, problems } = await setUp();
    await claim();
    assert.deepEqual(await problems(), []);
    await cluster.pass(1000);
    await mark();
    await claim();
    assert.deepEqual(await problems(), BLOCKED);
  });

  it("is recorded when the condition is seen only after the refusal, and cleared at once", async () => {
    const { cluster, mark, unmark, claim, problems } = await setUp();
    await claim();
    await cluster.pass(9000);
    await claim();
    await cluster.pass(2000);
    await mark();
    await unmark();
    assert.deepEqual(await problems(), BLOCKED);
  });

  it("stays through the denials between two tries, and goes five minutes after the last", async () => {
    const { cluster, mark, unmark, claim, problems } = await setUp();
    await mark();
    await claim();
    await unmark();
    const seen = [];
    for (let minute = 1; minute <= 5; minute++) {
      await cluster.pass(60_000);
      await claim();
      seen.push(await problems());
    }
    assert.deepEqual(seen, [BLOCKED, BLOCKED, BLOCKED, BLOCKED, []]);
  });

  it("is not read into a denial long before the mark", async () => {
    const { cluster, mark, claim, problems } = await setUp();
    await claim();
    await cluster.pass(20_000);
    await mark();
    assert.deepEqual(await problems(), []);
  });

  const others = [
    ["with surge", { options: { maxSurge: 1 } }],
    ["for another pool", { claimed: { pool: "other" } }],
    ["for a node that is already draining", { marked: { deletionTimestamp: "2026-01-01T00:00:00Z" } }],
    [
      "by a quota that the old node is not in",
      { quota: aQuota("ban", { cpu: 0 }, { select: { [TYPE]: "c16" } }) },
    ],
  ];
  for (const [what, { options, quota, marked, claimed }] of others)
    it(`is not read into a refusal ${what}`, async () => {
      const { mark, claim, problems } = await setUp(options, quota);
      await mark(marked);
      assert.ok(await claim(claimed));
      assert.deepEqual(await problems(), []);
    });
});
