import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { chartValuesPage, describedValues } from "../../scripts/reference/chart-values.js";
import { flagsPage } from "../../scripts/reference/flags.js";

const read = (page) => readFileSync(new URL(`../../docs/${page}`, import.meta.url), "utf8");
const STALE = 'the page is stale; run "npm run generate:reference"';

describe("the generated reference", () => {
  it("has the flags as they are defined now", async () => {
    assert.equal(read("cli.md"), await flagsPage(), STALE);
  });

  it("has the charts' values as they are now", () => {
    assert.equal(read("chart-values.md"), chartValuesPage(), STALE);
  });

  it("refuses a value that no comment describes", () => {
    assert.deepEqual(describedValues("# Both.\na:\n  b: 1\n  c: 2\n"), [{ path: ["a"], comment: "Both." }]);
    assert.throws(() => describedValues("a:\n  # One.\n  b: 1\n  c: 2\n"), /a\.c needs a comment/);
  });
});
