import { END_MARK, now } from "../history.js";
import { changeFacts, WATCHED_KINDS } from "./facts.js";

/** The present state takes a while, and there is no resuming in the middle of it. */
const START_WITHIN_MS = 10_000;

/** Follows the feed up to the end mark, moving from replica to replica and staying away for up to `awayMs`. */
export async function readFeed(caller, { first, awayMs = 20 } = {}) {
  const { history, name: reader } = caller;
  let cursor = "";
  let replica = first ?? (await caller.anyReplicaBut());

  /** Says whether it got to the end mark. */
  async function visit(leaving, origin) {
    const leaveAfter = (ms) => setTimeout(() => leaving.abort(), caller.slow * ms).unref();
    let timer = leaveAfter(cursor ? caller.chance.between(300, 2000) : START_WITHIN_MS);
    let changes = [];
    const signal = AbortSignal.any([leaving.signal, caller.signal]);
    for await (const message of replica.service.feed.watch({ cursor, kinds: WATCHED_KINDS }, { signal })) {
      changes.push(...message.changes.map(changeFacts));
      if (!message.cursor) continue;
      const isStart = cursor === "";
      cursor = message.cursor;
      history.record("fed", { reader, cursor, changes, isStart, replica: origin.replica });
      if (changes.some(({ name }) => name === END_MARK)) return true;
      changes = [];
      if (!isStart) continue;
      clearTimeout(timer);
      timer = leaveAfter(caller.chance.between(300, 2000));
    }
    return false;
  }

  for (;;) {
    const leaving = new AbortController();
    const origin = { replica: replica.name, sent: now() };
    try {
      if (await visit(leaving, origin)) return;
    } catch (error) {
      const hasLeft = leaving.signal.aborted || caller.signal.aborted;
      const failure = hasLeft ? undefined : caller.recordFailure(error, { call: "Watch", reader, ...origin });
      if (failure?.code === "OutOfRange") cursor = "";
    } finally {
      leaving.abort();
    }
    await caller.sleep(10, awayMs);
    replica = await caller.anyReplicaBut(replica);
  }
}
