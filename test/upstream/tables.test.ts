import assert from "node:assert/strict";
import { parseQuantity } from "../../src/model/quantity.js";
import { parseSelectorText } from "../../src/model/selector-text.js";
import { parseSelector, selects } from "../../src/model/selector.js";
import { parseSpec } from "../../src/quota/validity/spec.js";
import { readObjects } from "../../src/sources/manifests/objects.js";
import { anAsk, aNode, aQuota } from "../support/builders.js";
import { aCluster, project } from "../support/cluster.js";
import { describeUpstream } from "../support/upstream.js";

describeUpstream("quantities.json", (bytes) => {
  const { valid, invalid } = JSON.parse(bytes);
  const LARGEST = (2n ** 63n - 1n) * 10n ** 9n;

  it("reads each valid quantity exactly, or refuses one that is too large or has no digit", () => {
    for (const { text, nano, odd } of valid) {
      const parsed = parseQuantity(text);
      if (BigInt(nano) > LARGEST || -BigInt(nano) > LARGEST)
        assert.match(parsed.complaint, /too large/, text);
      else if (!odd || /\d/.test(text)) assert.equal(parsed, BigInt(nano), text);
      else assert.match(parsed.complaint, /not a quantity/, text);
    }
  });

  it("refuses each invalid one", () => {
    for (const text of invalid) assert.match(parseQuantity(text).complaint, /not a quantity/, text);
  });
});

describeUpstream("selectors.json", (bytes) => {
  const { matches, validity, strings } = JSON.parse(bytes);
  const parse = (selector) => parseSelector(project(aQuota("q", {}, { selector })).spec.selector, "selector");

  it("matches labels as Kubernetes does", () => {
    for (const { selector, labels, expect } of matches) {
      const parsed = parse(selector);
      assert.deepEqual(parsed.complaints, []);
      assert.equal(
        selects(parsed.selector, new Map(Object.entries(labels))),
        expect,
        JSON.stringify(selector),
      );
    }
  });

  it("takes the same selectors for legal", () => {
    for (const { selector, valid } of validity) {
      assert.equal(parse(selector).complaints.length === 0, valid, JSON.stringify(selector));
    }
  });

  it("takes each valid string for -l, except comparisons, which no selector can express", () => {
    for (const text of strings.valid)
      assert.equal("complaint" in parseSelectorText(text), /[<>]/.test(text), JSON.stringify(text));
  });

  it("refuses each invalid string", () => {
    for (const text of strings.invalid)
      assert.ok("complaint" in parseSelectorText(text), JSON.stringify(text));
  });
});

describeUpstream("proposal-quotas.yaml", (bytes) => {
  it("has only well-formed quotas", () => {
    const complaints = readObjects(bytes, "proposal.yaml").map(
      ({ object }) => parseSpec(object.spec).complaints,
    );
    assert.deepEqual(complaints, Array(8).fill([]));
  });
});

describeUpstream("cas-quota-cases.json", (bytes) => {
  for (const { name, quotas, nodes, asks, tags, expectUsed = {}, expectValid = {} } of JSON.parse(bytes)
    .cases) {
    it(name, async () => {
      const cluster = await aCluster([
        ...quotas.map((quota) => aQuota(quota.name, quota.limits, { selector: quota.selector })),
        ...nodes.map((node) => aNode(node.name, node)),
      ]);
      for (const [quota, valid] of Object.entries(expectValid)) {
        assert.equal((await cluster.standing(quota))[0], valid ? "VALID" : "INVALID");
      }
      for (const [quota, expected] of Object.entries(expectUsed)) {
        const { used } = (await cluster.quota(quota)).usage;
        // Cluster Autoscaler rounds CPUs up, and we sum exactly.
        const exact = tags.includes("cas-rounds-cpu") ? { ...expected, cpu: "2500m" } : expected;
        for (const [resource, amount] of Object.entries(exact)) {
          assert.equal(parseQuantity(used[resource]), parseQuantity(amount), `${quota} ${resource}`);
        }
      }
      for (const { template, count, consume, expectAllowed, expectExceeded } of asks) {
        const ask = anAsk(count, { ...template, minCount: 1 });
        const call = consume
          ? cluster.reserve(ask)
          : cluster.api.checkCapacity({ cluster: "local", asks: [ask] });
        const [allowance] = (await call).allowances;
        assert.equal(allowance.count, expectAllowed);
        assert.deepEqual(
          allowance.shortfalls.map(({ quota, resource }) => `${quota} ${resource}`).sort(),
          Object.entries(expectExceeded)
            .flatMap(([quota, all]) => all.map((each) => `${quota} ${each}`))
            .sort(),
        );
      }
    });
  }
});
