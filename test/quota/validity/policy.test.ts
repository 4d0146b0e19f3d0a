import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { LIMITS } from "../../../src/model/limits.js";
import { judgeByPolicy, requireSoundPolicy } from "../../../src/quota/validity/policy.js";

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const rules = (...expressions) => ({ rules: expressions.map((expression) => ({ expression, message: "" })) });
const term = (key, operator, ...values) => ({ key, operator, values });
const aPolicy = (fields) => ({ deniedLabelKeys: [], allowedResources: [], rules: [], ...fields });

function judge(fields, { name = "general", labels = {}, terms = [], limits = { nodes: "10" } } = {}) {
  const policy = aPolicy(fields);
  requireSoundPolicy(policy, "policy");
  return judgeByPolicy(policy, name, {
    selector: { matchLabels: new Map(Object.entries(labels)), matchExpressions: terms },
    limits: new Map(Object.entries(limits)),
    flaws: [],
  });
}

describe("registering a policy", () => {
  const padded = (bytes) => "true".padEnd(bytes);
  const costly = `${"[1, 2, 3, 4, 5, 6, 7, 8].all(n, ".repeat(6)}true${")".repeat(6)}`;
  const dear = `${"[1, 2, 3, 4, 5, 6, 7, 8].all(n, ".repeat(3)}true${")".repeat(3)}`;

  for (const [what, fields, place, reason = "INVALID_FIELD"] of [
    ["an illegal key", { deniedLabelKeys: ["ok", "not ok"] }, "deniedLabelKeys[1]"],
    ["a bare star", { deniedLabelKeys: ["*"] }, "deniedLabelKeys[0]"],
    ["a star in a prefix", { deniedLabelKeys: ["*.example.com/*"] }, "deniedLabelKeys[0]"],
    ["a star for a resource", { allowedResources: ["nvidia.com/*"] }, "allowedResources[0]"],
    ["bad syntax", rules("true", "1 +"), "rules[1].expression"],
    ["an unknown variable", rules("objcet.kind == ''"), "rules[0].expression"],
    ["an unknown function", rules("nope(object)"), "rules[0].expression"],
    ["a rule too costly for a small quota", rules("true", costly), "rules[1].expression"],
    ["too many keys", { deniedLabelKeys: times(257, () => "a") }, "deniedLabelKeys", "LIMIT_EXCEEDED"],
    ["too many resources", { allowedResources: times(257, () => "a") }, "allowedResources", "LIMIT_EXCEEDED"],
    ["too many rules", rules(...times(65, () => "true")), "rules", "LIMIT_EXCEEDED"],
    ["too many bytes in a rule", rules(`'${"é".repeat(2048)}'`), "rules[0].expression", "LIMIT_EXCEEDED"],
    ["too many bytes in all", rules(...times(5, () => padded(4096))), "rules", "LIMIT_EXCEEDED"],
    [
      "a long message",
      { rules: [{ expression: "true", message: "a".repeat(4097) }] },
      "rules[0].message",
      "LIMIT_EXCEEDED",
    ],
  ]) {
    it(`refuses ${what}`, () => {
      assert.throws(
        () => requireSoundPolicy(aPolicy(fields), "policy"),
        (error) => error.reason === reason && error.message.startsWith(`policy.${place}: `),
      );
    });
  }

  it("takes expressions right up to the limits", () => {
    assert.equal(judge(rules(...times(4, () => padded(4096)))), undefined);
  });

  it("refuses rules that are too costly only together", () => {
    assert.equal(judge(rules(dear)), undefined);
    assert.throws(() => judge(rules(...times(20, () => dear))), /cost too much/);
  });
});

describe("judging by policy", () => {
  const denied = { deniedLabelKeys: ["tier", "example.com/*"] };
  const resources = "object.spec.limits.resources";

  for (const [what, fields, quota] of [
    ["anything, when the policy is empty", {}, { labels: { tier: "a" }, limits: { gpu: "1" } }],
    [
      "keys that only resemble denied ones",
      denied,
      { labels: { "a.example.com/tier": "", "example.com": "" } },
    ],
    ["allowed resources", { allowedResources: ["cpu", "nodes"] }, {}],
    [
      "a rule that spells out the whole object",
      rules(`object == {
        'apiVersion': 'autoscaling.x-k8s.io/v1beta1', 'kind': 'CapacityQuota',
        'metadata': {'name': 'general'}, 'spec': {'limits': {'resources': {'nodes': 10}}}}`),
      {},
    ],
    [
      "a selector of labels alone",
      rules("object.spec.selector == {'matchLabels': {'constructor': 'a'}}"),
      { labels: { constructor: "a" } },
    ],
    [
      "a selector whose term has no values",
      rules("object.spec.selector == {'matchExpressions': [{'key': 'a', 'operator': 'Exists'}]}"),
      { terms: [term("a", "Exists")] },
    ],
    [
      "plain digits as ints, and other limits as strings",
      rules(`${resources} == {'a': 9223372036854775807, 'b': '9223372036854775808', 'c': '1k', 'd': '-1'}`),
      { limits: { a: "9223372036854775807", b: "9223372036854775808", c: "1k", d: "-1" } },
    ],
    [
      "a list of 600 values",
      rules("object.spec.selector.matchExpressions.all(e, e.values.all(v, !v.endsWith('.metal')))"),
      { terms: [term("type", "In", ...times(600, (index) => `m${index}.large`))] },
    ],
  ]) {
    it(`accepts ${what}`, () => assert.equal(judge(fields, quota), undefined));
  }

  for (const [what, fields, quota, reason, message] of [
    [
      "denied keys, wherever they are, once each",
      denied,
      { labels: { tier: "a" }, terms: [term("example.com/pool", "Exists"), term("tier", "Exists")] },
      "DeniedLabelKey",
      'the selector may not use "example.com/pool", "tier"',
    ],
    [
      "other resources",
      { allowedResources: ["nodes"] },
      { limits: { nodes: "1", memory: "1", cpu: "1" } },
      "ResourceNotAllowed",
      '"cpu", "memory" may not be limited, only "nodes"',
    ],
    ["by a rule's expression", rules("1 >\n  2"), {}, "RuleRejected", 'the rule "1 > 2" is not met'],
    [
      "by a rule's message, made printable",
      { rules: [{ expression: "false", message: "no\x1b[2J" }] },
      {},
      "RuleRejected",
      "no\\u001b[2J",
    ],
    [
      "when a field is missing",
      rules("object.spec.nope == 1"),
      {},
      "RuleFailed",
      'the rule "object.spec.nope == 1" failed: field not found: nope',
    ],
    [
      "when a rule gives no bool",
      rules("1"),
      {},
      "RuleFailed",
      'the rule "1" failed: the result is of type int, not bool',
    ],
    [
      "with every objection, under the reason of the first",
      { ...denied, allowedResources: ["cpu"], ...rules("false", "true") },
      { labels: { tier: "a" } },
      "DeniedLabelKey",
      'the selector may not use "tier"; "nodes" may not be limited, only "cpu"; the rule "false" is not met',
    ],
  ]) {
    it(`rejects ${what}`, () => assert.deepEqual(judge(fields, quota), { reason, message }));
  }

  it("judges a malformed spec", () => {
    const verdict = judge(rules(`quantity(${resources}.cpu).sign() > 0`), {
      terms: [term("", "Near")],
      limits: { cpu: "lots", "": "" },
    });
    assert.match(verdict.message, /"lots" is not a quantity/);
  });

  it("rejects, rather than throws, for a rule that was never checked", () => {
    const spec = { selector: { matchLabels: new Map(), matchExpressions: [] }, limits: new Map(), flaws: [] };
    assert.equal(judgeByPolicy(aPolicy(rules("1 +")), "general", spec).reason, "RuleFailed");
  });

  it("stops at the rule that exhausts the budget, and starts afresh for the next quota", () => {
    const pairs = rules(
      `${resources}.all(a, ${resources}.all(b, true))`,
      "object.metadata.name == 'general'",
    );
    const limits = Object.fromEntries(times(200, (index) => [`r${index}`, "1"]));

    assert.match(judge(pairs, { name: "large", limits }).message, /^[^;]* steps is spent$/);
    assert.equal(judge(pairs), undefined);
  });

  it("cuts long objections so that every one is named", () => {
    const wordy = times(63, (index) => ({ expression: "false", message: `#${index} `.padEnd(4096, "x") }));
    const { message } = judge({ rules: [...wordy, { expression: "false", message: "a short one" }] });

    assert.ok(message.length <= LIMITS.messageLength);
    assert.equal(message.match(/#\d+ x+…/g).length, 63);
    assert.ok(message.endsWith("; a short one"));
  });
});

describe("the manual's section on policies", () => {
  const page = readFileSync(new URL("../../../docs/quotas.md", import.meta.url), "utf8");
  const blocks = (language) =>
    page
      .split("```" + language + "\n")
      .slice(1)
      .map((rest) => rest.split("```")[0]);

  it("has a validator that works", () => {
    const [{ policy }] = load(blocks("yaml").find((block) => block.includes("policy:")));

    assert.equal(judge(policy), undefined);
    assert.equal(judge(policy, { labels: { "internal.example.com/rack": "a" } }).reason, "DeniedLabelKey");
    assert.equal(judge(policy, { limits: { cpu: "1" } }).message, "every quota must limit nodes");
  });

  const cases = {
    "Names start with a team.": { good: [{ name: "team-web" }], bad: {} },
    "Memory, if it is limited, is limited to 1Ti or less.": {
      good: [{}, { limits: { memory: "1024Gi" } }, { limits: { memory: "1024" } }],
      bad: { limits: { memory: "1025Gi" } },
    },
    "No limit is zero.": { good: [{}], bad: { limits: { nodes: "1", memory: "0Gi" } } },
    "Selectors do not exclude.": {
      good: [{}, { labels: { a: "b" } }, { terms: [term("a", "Exists")] }],
      bad: { terms: [term("a", "NotIn", "b")] },
    },
  };
  for (const expression of blocks("cel")) {
    const title = expression.slice("// ".length, expression.indexOf("\n"));
    it(`has a rule that works: ${title}`, () => {
      for (const quota of cases[title].good) assert.equal(judge(rules(expression), quota), undefined);
      assert.equal(judge(rules(expression), cases[title].bad).reason, "RuleRejected");
    });
  }
});
