// History for an in-process cluster, recorded step by step.
import { Archive } from "../../src/archive/archive.js";
import { MemoryStreams } from "../../src/archive/memory-streams.js";
import { Recorder } from "../../src/archive/recorder.js";
import { apiOf, QUIET } from "./cluster.js";

export async function withHistory(
  cluster,
  { labels = ["team"], streams = new MemoryStreams(1e8), log = QUIET } = {},
) {
  const { ledger } = cluster;
  const archive = new Archive(streams);
  const notes = { refusals: [], edits: [] };
  const meters = {
    decided() {},
    refused: (all) => notes.refusals.push(...all),
    edited: (one) => notes.edits.push(one),
  };
  const resume = () => Recorder.resume(ledger, archive, labels, log);
  let recorder = await resume();

  const history = {
    archive,
    meters,
    api: apiOf(ledger, { archive, meters, reportLabel: labels }),
    seenBy: (visibility) => apiOf(ledger, { archive, visibility, reportLabel: labels }),
    async record() {
      const posted = { refusals: notes.refusals.splice(0), edits: notes.edits.splice(0) };
      if (posted.refusals.length + posted.edits.length > 0) await archive.post(posted);
      await recorder.record();
    },
    /** Another lease holder takes over. Gives the former one's recorder. */
    async handOver() {
      const former = recorder;
      recorder = await resume();
      return former;
    },
    /** Time passes with a commit every 30 seconds, as the lease's renewals would make them. */
    async pass(minutes, confirm = () => cluster.confirm()) {
      for (let half = 0; half < minutes * 2; half++) {
        cluster.clock.time += 30_000;
        await confirm();
      }
    },
  };
  await history.record();
  return history;
}
