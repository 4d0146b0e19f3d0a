import assert from "node:assert/strict";
import { replay } from "./history.js";
import { withSeededIds } from "./service.js";
import { simulate, tell } from "./simulate.js";

const HISTORIES = 1200;

describe("the simulated cloud", function () {
  this.timeout(600_000);
  let passed, failures, counts;
  before(async () => ({ passed, failures, counts } = await simulate({ seed: 1, histories: HISTORIES })));

  it("finds Quorate safe, exact and live", () => {
    assert.equal(passed, HISTORIES, failures.map(tell).join("\n"));
  });

  it("runs into limits on every path, and gets through them too", () => {
    for (const what of [
      "asks granted in full",
      "asks cut or denied",
      "claims admitted whole",
      "claims narrowed",
      "claims refused",
      "scale-ups admitted",
      "scale-ups refused",
      "increases passed on",
      "increases refused",
      "last asks with some room left",
    ])
      assert.ok(counts[what] > HISTORIES / 50, `${what}: ${counts[what]}`);
    assert.ok(counts["grants over a limit, with surge"] > 0);
  });

  it("reaches the situations of fleets, shares and prices", () => {
    for (const what of [
      "grants under a limit that other clusters use",
      "grants to a share",
      "grants beside a share",
      "last asks with a guarantee left",
      "clusters that left",
      "grants under a cost limit",
      "grants after prices changed",
      "quiet ends with a machine that has no price",
    ])
      assert.ok(counts[what] > HISTORIES / 50, `${what}: ${counts[what]}`);
    for (const what of [
      "grants beside a stale member",
      "clusters relabelled into a quota",
      "clusters relabelled out of a quota",
      "clusters that came back while their records were kept",
      "clusters that came back after their records went",
      "claims narrowed to one capacity type",
      "scale-downs that no watch shows",
    ])
      assert.ok(counts[what] > 0, what);
  });

  it("seldom needs an excuse", () => {
    assert.ok(counts["grants that needed an excuse"] < counts.grants / 20, JSON.stringify(counts));
    assert.ok(counts["machines excused"] < counts["machines looked at"] / 3, JSON.stringify(counts));
  });
});

/** Changes what the service is shown. */
const showing = (change) => (service) => {
  const see = service.see.bind(service);
  service.see = async (events) => {
    const changed = events.flatMap(change);
    if (changed.length > 0) await see(changed);
  };
};

const BREAKAGES = {
  Safe: {
    what: "forgets each reservation at once",
    tamper(service) {
      const call = service.call.bind(service);
      service.call = async (method, request) => {
        const answer = await call(method, request);
        const { cluster, id } = request;
        if (method === "reserve" && answer.granted) await call("releaseReservation", { cluster, id });
        return answer;
      };
    },
  },
  Exact: { what: "misses deletions", tamper: showing((event) => (event.deleted ? [] : [event])) },
  Live: {
    what: "grants one node at a time",
    tamper(service) {
      const call = service.call.bind(service);
      const forOne = (ask) => ({ ...ask, count: 1 });
      service.call = (method, request) => call(method, { ...request, asks: request?.asks?.map(forOne) });
    },
  },
};

describe("the simulator's checks", () => {
  for (const [check, { what, tamper }] of Object.entries(BREAKAGES)) {
    it(`${check} fails on a service that ${what}, with a short story that can be replayed`, async () => {
      const [failure] = (await simulate({ seed: 1, histories: 200, tamper })).failures;
      assert.equal(failure.violation.check, check, tell(failure));
      assert.ok(failure.history.steps.length <= 3, tell(failure));

      const history = JSON.parse(JSON.stringify(failure.history));
      assert.equal(tell(await withSeededIds(() => replay(history, { tamper }))), tell(failure));
      assert.equal((await withSeededIds(() => replay(history))).violation, undefined);
    });
  }

  it("plays the same histories for the same seed", async () => {
    const run = () => simulate({ seed: 7, histories: 20 });
    assert.deepEqual(await run(), await run());
  });
});
