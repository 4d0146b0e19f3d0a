import assert from "node:assert/strict";
import { BackOff } from "../../src/runtime/back-off.js";
import { StatusError } from "../../src/apiserver/kube-error.js";

describe("an informer's back-off", () => {
  const timings = { firstRetry: 100, longestRetry: 1000 };

  it("doubles up to its longest wait, however long the outage, and starts again when reset", () => {
    const backOff = new BackOff(timings);
    const within = (ceiling) => {
      const wait = backOff.next();
      assert.ok(wait >= ceiling / 2 && wait <= ceiling, `${wait} is not within ${ceiling}`);
    };
    [100, 200, 400, 800, ...Array(2000).fill(1000)].forEach(within);
    backOff.reset();
    within(100);
  });

  it("differs between those who failed together", () => {
    assert.notEqual(new BackOff(timings).next(), new BackOff(timings).next());
  });
});

describe("Retry-After", () => {
  for (const [what, header, status, wait] of [
    ["seconds", "7", undefined, 7000],
    ["the Status of a watch's last event", undefined, { details: { retryAfterSeconds: 2 } }, 2000],
    ["a date that has passed", "Wed, 21 Oct 2015 07:28:00 GMT", undefined, 0],
    ["a date far off, up to five minutes", "Fri, 31 Dec 9999 23:59:59 GMT", undefined, 300_000],
    ["nonsense", "soon", undefined, 0],
  ]) {
    it(`is read from ${what}`, () => assert.equal(new StatusError(429, status, header).retryAfter, wait));
  }
});
