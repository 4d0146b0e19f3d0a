import assert from "node:assert/strict";
import { LogOnce } from "../../src/runtime/logging.js";

describe("LogOnce", () => {
  let lines, errors;
  beforeEach(() => {
    lines = [];
    errors = new LogOnce({ warn: (_, message) => lines.push(message) });
  });

  it("logs an error once while it repeats, and again after another error or a success", () => {
    for (const message of ["refused", "refused", "timed out", "refused"]) errors.write({}, message);
    assert.deepEqual([errors.reset(), errors.reset()], [true, false]);
    errors.write({}, "refused");
    assert.deepEqual(lines, ["refused", "timed out", "refused", "refused"]);
  });

  it("tells errors apart by their key, if the message is always the same", () => {
    for (const cause of ["refused", "refused", "timed out"]) errors.write({}, "cannot commit", cause);
    assert.equal(lines.length, 2);
  });
});
