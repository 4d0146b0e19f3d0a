import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { Handover } from "../../src/ledger/handover.js";
import { leases } from "../../src/ledger/lease-record.js";
import { Candidate } from "../../src/ledger/lease.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { MemoryStore } from "../../src/ledger/memory-store.js";
import { fields } from "../../src/model/codec.js";
import { LIMITS, SECOND } from "../../src/model/limits.js";
import { aborted } from "../../src/runtime/waiting.js";
import { QUIET } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { withMethods } from "../support/faulty-store.js";

const notes = { kind: "note", codec: fields({}), key: () => [] };
const schema = { tables: [leases, notes], indexes: [], tallies: [], derivations: [] };
const write = (text) => (draft) => draft.put(notes, { text });

describe("the lease", function () {
  this.timeout(30_000);
  let time, store;
  const candidates = [];
  beforeEach(() => {
    time = 0;
    store = new MemoryStore({ now: () => time });
  });
  afterEach(() => Promise.all(candidates.splice(0).map((candidate) => candidate.stop())));

  async function aReplica({ methods = {}, duty = ({ signal }) => aborted(signal) } = {}) {
    const ledger = await Ledger.open(withMethods(store, methods), schema, QUIET);
    const terms = [];
    const candidate = new Candidate(ledger, (term) => (terms.push(term), duty(term)), QUIET);
    candidates.push(candidate);
    const firstTerm = () => eventually(() => terms[0] ?? assert.fail("it has not held the lease"));
    return { ledger, candidate, terms, firstTerm };
  }

  it("stays with a holder that renews it", async () => {
    const holder = await aReplica();
    const term = await holder.firstTerm();
    const other = await aReplica();
    for (time = 6 * SECOND; time < 20 * SECOND; time += 6 * SECOND) {
      await eventually(() => assert.equal(other.ledger.state.get(leases, []).until, time + 10 * SECOND));
    }
    assert.deepEqual([term.signal.aborted, other.terms.length], [false, 0]);
  });

  it("passes on with no time gone by when its holder stops", async () => {
    const holder = await aReplica();
    const term = await holder.firstTerm();
    const other = await aReplica();
    await holder.candidate.stop();

    await other.firstTerm();
    assert.deepEqual([term.signal.aborted, other.ledger.state.get(leases, []).term], [true, 2]);
  });

  it("refuses the commands of a former holder that has noticed nothing", async () => {
    const sleeper = await aReplica({ methods: { follow() {}, now: () => 0 } });
    const oldTerm = await sleeper.firstTerm();
    time = 10 * SECOND;
    const newTerm = await (await aReplica()).firstTerm();
    await newTerm.submit(write("news"), "test");

    assert.equal(oldTerm.signal.aborted, false);
    await assert.rejects(oldTerm.submit(write("old news"), "test"), /no longer holds the lease/);
    assert.equal(sleeper.ledger.state.get(notes, []).text, "news");
    await aborted(oldTerm.signal);
  });

  it("goes to another replica when the holder's work fails", async () => {
    let fail;
    const holder = await aReplica({ duty: () => new Promise((_, reject) => (fail = reject)) });
    await holder.firstTerm();
    const other = await aReplica();
    fail(new Error("no"));

    await other.firstTerm();
    assert.equal(holder.terms.length, 1);
  });

  const renewedBy = ({ ledger }) =>
    eventually(() => assert.equal(ledger.state.get(leases, []).until, time + 10 * SECOND));

  it("is renewed before a full queue of commands, in an append of its own", async () => {
    let stuck = Promise.resolve();
    const actors = [];
    async function append(after, commits) {
      await stuck;
      actors.push([...new Set(commits.map(({ actor }) => actor))]);
      return store.append(after, commits);
    }
    const holder = await aReplica({ methods: { append } });
    await holder.firstTerm();
    const { ledger } = holder;
    const submitFirst = ledger.submitFirst.bind(ledger);
    stuck = new Promise((resolve) => (ledger.submitFirst = (...all) => (resolve(), submitFirst(...all))));
    const first = ledger.submit(write("first"), "first");
    await setImmediate();
    const flood = Array.from({ length: LIMITS.waitingCommands - 1 }, (_, at) =>
      ledger.submit(at === 0 ? write("flood") : () => undefined, "flood"),
    );
    await assert.rejects(ledger.submit(write("more"), "flood"), { reason: "LEDGER_BUSY" });
    time = 3 * SECOND;

    await Promise.all([first, ...flood]);
    assert.deepEqual(actors.slice(0, 4), [["lease"], ["first"], ["lease"], ["flood"]]);
  });

  it("is not failed along with a large commit that went before it", async () => {
    const append = (after, commits) =>
      commits[0]?.actor === "large" ? Promise.reject(new Error("timed out")) : store.append(after, commits);
    const holder = await aReplica({ methods: { append } });
    const term = await holder.firstTerm();
    const large = term.submit(write("large"), "large");
    await setImmediate();
    const urgent = holder.ledger.submitFirst(() => "done", "lease");

    await assert.rejects(large, /timed out/);
    assert.equal((await urgent).answer, "done");
  });

  it("asks for a long turn once its renewal has lost races for a second", async () => {
    let isContended = false;
    async function append(after, commits, isOverdue) {
      if (!isContended || isOverdue) return store.append(after, commits);
      time += SECOND / 4;
      return false;
    }
    const holder = await aReplica({ methods: { append } });
    await holder.firstTerm();
    [isContended, time] = [true, 3 * SECOND];
    await eventually(() => assert.equal(holder.ledger.state.get(leases, []).until, 14 * SECOND));
  });

  it("stays with a holder that was too busy to renew it in time, if nobody has taken it", async () => {
    const holder = await aReplica();
    const term = await holder.firstTerm();
    time = 30 * SECOND;
    await term.submit(write("late"), "test");
    await renewedBy(holder);
    assert.deepEqual([term.signal.aborted, holder.terms.length], [false, 1]);
  });

  it("ends when it has run out and the store is away", async () => {
    let isAway = false;
    const append = (...all) => (isAway ? Promise.reject(new Error("no route")) : store.append(...all));
    const term = await (await aReplica({ methods: { append } })).firstTerm();
    [isAway, time] = [true, 10 * SECOND];
    await aborted(term.signal);
    isAway = false;
  });

  describe("of a holder that cannot reach the hub", () => {
    let holder, cutOff, other;
    const lease = () => holder.ledger.state.get(leases, []);

    async function aProbingReplica() {
      const replica = await aReplica();
      const probe = async () => (replica.reaches ? undefined : "no route");
      return Object.assign(replica, {
        handover: new Handover(replica.ledger, replica.candidate.name, probe, QUIET),
      });
    }

    beforeEach(async () => {
      holder = await aProbingReplica();
      await holder.firstTerm();
      [cutOff, other] = [await aProbingReplica(), await aProbingReplica()];
    });

    /** Each replica probes every 3 seconds. The holder is the last, so it is the last to hear good news. */
    async function pass(seconds) {
      for (let left = seconds; left > 0; left -= 3) {
        time += 3 * SECOND;
        // The holder's own renewals go by a real timer.
        await holder.ledger.submit(
          (draft) => draft.put(leases, { ...lease(), until: time + 10 * SECOND }),
          "test",
        );
        for (const { ledger, handover } of [cutOff, other, holder]) {
          await ledger.submit(() => undefined, "test");
          await handover.look(new AbortController().signal);
        }
      }
    }

    it("goes to a replica that can, and to no other, once the holder's work has stopped", async () => {
      other.reaches = true;
      await pass(27);
      assert.deepEqual([lease().cutOff, lease().successor], [true, undefined]);
      await pass(3);

      await other.firstTerm();
      assert.deepEqual(
        [holder.terms[0].signal.aborted, holder.terms.length, cutOff.terms.length],
        [true, 1, 0],
      );
      assert.equal(other.ledger.state.get(leases, []).cutOff, undefined);
    });

    it("stays where it is while no replica can, and when the hub comes back for all", async () => {
      await pass(300);
      assert.deepEqual([lease().term, lease().cutOff, lease().successor], [1, true, undefined]);
      for (const replica of [holder, cutOff, other]) replica.reaches = true;
      await pass(30);
      assert.deepEqual([lease().term, lease().cutOff, lease().successor], [1, undefined, undefined]);
    });

    it("is free for all again if its successor does not take it", async () => {
      await other.candidate.stop();
      other.reaches = true;
      await pass(30);
      await eventually(() => assert.equal(lease().until, time));
      assert.equal(lease().term, 1);
      time += 5 * SECOND;
      await eventually(() => assert.equal(lease().term, 2));
    });
  });
});
