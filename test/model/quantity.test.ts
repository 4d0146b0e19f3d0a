import assert from "node:assert/strict";
import fc from "fast-check";
import { formatQuantity, ONE, parseQuantity } from "../../src/model/quantity.js";

describe("a quantity", () => {
  for (const [text, billionths] of [
    ["250m", ONE / 4n],
    ["1.5Gi", 1610612736n * ONE],
    ["12e3", 12000n * ONE],
    ["2E", 2n * 10n ** 18n * ONE],
    ["9007199254740993", 9007199254740993n * ONE],
    ["-0.0000000011", -2n],
    ["1e-999999999999", 1n],
    ["0e999999999999", 0n],
  ]) {
    it(`reads ${text} exactly`, () => assert.equal(parseQuantity(text), billionths));
  }

  for (const [text, complaint] of [
    ["16GB", '"16GB" is not a quantity; use "16G" or "16Gi"'],
    ["1K", '"1K" is not a quantity; use "1k" or "1Ki"'],
    ["0x10", '"0x10" is not a quantity; write one like "4", "500m" or "16Gi"'],
    ["1\u001b[2J", '"1\\u001b[2J" is not a quantity; write one like "4", "500m" or "16Gi"'],
    ["8Ei", '"8Ei" is too large; the most is 2^63 - 1'],
    ["1e999999999999", '"1e999999999999" is too large; the most is 2^63 - 1'],
    ["0".repeat(65), "a quantity may have at most 64 characters"],
  ]) {
    it(`says: ${complaint}`, () => assert.deepEqual(parseQuantity(text), { complaint }));
  }

  for (const [text, resource, printed] of [
    ["274877906944", "memory", "256Gi"],
    ["64e9", "memory", "64G"],
    ["1.5Gi", "ephemeral-storage", "1536Mi"],
    ["1000", "memory", "1000"],
    ["0", "memory", "0"],
    ["1024", "cpu", "1024"],
    ["2.5", "cpu", "2500m"],
  ]) {
    it(`prints ${text} of ${resource} as ${printed}`, () => {
      assert.equal(formatQuantity(parseQuantity(text), resource), printed);
    });
  }

  it("reads back whatever it prints", () => {
    const amounts = fc.tuple(
      fc.bigInt(0n, 8000n),
      fc.constantFrom(1n, 10n ** 6n, ONE, ONE << 30n, ONE * 10n ** 15n),
    );
    fc.assert(
      fc.property(amounts, fc.constantFrom("cpu", "memory"), ([count, unit], resource) => {
        assert.equal(parseQuantity(formatQuantity(count * unit, resource)), count * unit);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});
