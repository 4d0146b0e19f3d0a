import assert from "node:assert/strict";
import fc from "fast-check";
import { State } from "../../src/ledger/state.js";
import { labelsOf, maySelect, parseSelector, selects, surelySelects } from "../../src/model/selector.js";
import { Shape } from "../../src/model/shape.js";
import { limitsSelecting } from "../../src/quota/counting/selecting.js";
import { limitsOver, usages } from "../../src/quota/counting/usage.js";
import { SCHEMA } from "../../src/server/ledger.js";
import { propertyOptions } from "../support/replicas.js";

describe("a selector", () => {
  it("takes `constructor` for a label like any other", () => {
    const selector = [{ key: "constructor", operator: "Exists", values: [] }];
    assert.equal(selects(selector, new Map()), false);
    assert.equal(selects(selector, new Map([["constructor", ""]])), true);
  });

  const [key, value] = [fc.constantFrom("a", "b", "kubernetes.io/hostname"), fc.constantFrom("x", "y", "z")];
  const requirement = fc.oneof(
    fc.record({
      key,
      operator: fc.constantFrom("In", "NotIn"),
      values: fc.array(value, { minLength: 1, maxLength: 2 }),
    }),
    fc.record({ key, operator: fc.constantFrom("Exists", "DoesNotExist"), values: fc.constant([]) }),
  );
  const choices = fc.oneof(fc.subarray(["-", "x", "y", "z"]), fc.constant(["!x", "*"]));
  const mapOf = (values) =>
    fc.array(fc.tuple(key, values), { maxLength: 2 }).map((entries) => new Map(entries));
  const shapes = fc.record({ labels: mapOf(value), undecided: mapOf(choices) }).map(Shape.of);

  it("is found among a cluster's quotas by the index just as by trying each", () => {
    const selectors = fc.array(fc.array(requirement, { maxLength: 2 }));
    const property = fc.property(selectors, fc.array(shapes, { minLength: 20 }), (all, asked) => {
      const draft = State.empty(SCHEMA, { epoch: 0, number: 0, id: "" }).draft();
      for (const cluster of ["before", "here", "later"])
        all.forEach((selector, at) => draft.put(usages, { cluster, quota: `q${at}`, selector }));
      const tried = (shape) => limitsOver(draft, "here").filter(({ selector }) => maySelect(selector, shape));
      assert.deepEqual(asked.map(limitsSelecting(draft, "here")), asked.map(tried));
    });
    fc.assert(property, propertyOptions(100));
  });

  it("that is long enough to be indexed means what it does when it is short", () => {
    const idle = Array.from({ length: 40 }, (_, index) => `idle-${index}`);
    const property = fc.property(fc.array(requirement, { maxLength: 4 }), shapes, (short, shape) => {
      const long = [
        ...short.map((each) => ({ ...each, values: idle.flatMap(() => each.values) })),
        ...idle.map((each) => ({ key: each, operator: "DoesNotExist", values: [] })),
      ];
      const answers = (selector) => [
        selects(selector, labelsOf(shape)),
        maySelect(selector, shape),
        surelySelects(selector, shape),
      ];
      assert.deepEqual(answers(long), answers(short));
    });
    fc.assert(property, propertyOptions(1000));
  });

  it("names each illegal requirement", () => {
    const matchExpressions = [
      { key: "a", operator: "in", values: ["b"] },
      { key: "a", operator: "NotIn", values: [] },
      { key: "a", operator: "Exists", values: ["b"] },
    ];
    assert.deepEqual(parseSelector({ matchLabels: new Map(), matchExpressions }, "selector").complaints, [
      'selector.matchExpressions[0]: "in" is not one of In, NotIn, Exists, DoesNotExist',
      "selector.matchExpressions[1]: NotIn needs at least one value",
      "selector.matchExpressions[2]: Exists takes no values",
    ]);
  });

  it("may select an undecided shape just when it selects one of its outcomes", () => {
    const values = fc.subarray(["a", "b", "c"]);
    const requirement = fc.record({
      key: fc.constantFrom("x", "y"),
      operator: fc.constantFrom("In", "NotIn", "Exists", "DoesNotExist"),
      values: values.filter((some) => some.length > 0),
    });
    const outcomes = (choices) => (choices.length > 0 ? choices : ["a", "b", "c", "other", undefined]);
    fc.assert(
      fc.property(fc.array(requirement, { maxLength: 4 }), values, values, (selector, x, y) => {
        const shape = Shape.of({ undecided: new Map(Object.entries({ x, y })) });
        const all = outcomes(x).flatMap((x) => outcomes(y).map((y) => new Map(Object.entries({ x, y }))));
        assert.equal(
          maySelect(selector, shape),
          all.some((labels) => selects(selector, labels)),
        );
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});

describe("a shape", () => {
  it("is shared by nodes that differ only in their hostname", () => {
    const [a, b] = ["a", "b"].map((name) =>
      Shape.of({ labels: new Map(Object.entries({ pool: "x", "kubernetes.io/hostname": name })) }),
    );
    assert.equal(a.labels, b.labels);
    assert.deepEqual([a.label("kubernetes.io/hostname"), b.label("kubernetes.io/hostname")], ["a", "b"]);
  });
});
