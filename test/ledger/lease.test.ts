import assert from "node:assert/strict";
import { Candidate, leases } from "../../src/ledger/lease.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { MemoryStore } from "../../src/ledger/memory-store.js";
import { fields } from "../../src/model/codec.js";
import { SECOND } from "../../src/model/limits.js";
import { aborted } from "../../src/runtime/waiting.js";
import { QUIET } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { withMethods } from "../support/faulty-store.js";

const notes = { kind: "note", codec: fields({}), key: () => [] };
const schema = { tables: [leases, notes], indexes: [], tallies: [], derivations: [] };
const write = (text) => (draft) => draft.put(notes, { text });

describe("the lease", () => {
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
});
