// The lease holder's work: it reads the commits after they are made, so no decision waits for it or fails with it.
import { Chronicle, emptyCheckpoint } from "../history/chronicle.js";
import { changesIn, type Commit } from "../ledger/commit.js";
import { formatCursor, parseCursor, sameCursor, type Cursor } from "../ledger/cursor.js";
import type { Replica } from "../ledger/replica.js";
import type { State } from "../ledger/state.js";
import { SECOND } from "../model/limits.js";
import type { Refusals } from "../model/notes.js";
import { messageOf, Refusal } from "../model/refusal.js";
import { mapping } from "../model/work.js";
import { markedName } from "../quota/counting/quota-ref.js";
import { LogOnce, type Log } from "../runtime/logging.js";
import { inSlices } from "../runtime/slices.js";
import { pause } from "../runtime/waiting.js";
import type { Archive } from "./archive.js";

const LOOK_EVERY = SECOND;
/** When nothing has happened but the passing of time. */
const SAVE_EVERY = 10 * SECOND;
const RETRY_AFTER = 5 * SECOND;
/** They are all held in memory to be undone. Further back than this, the time since the checkpoint is a gap. */
const MOST_COMMITS_REPLAYED = 20_000;

export async function keepRecording(
  replica: Replica,
  archive: Archive,
  labels: readonly string[],
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  const errors = new LogOnce(log);
  do {
    try {
      const recorder = await Recorder.resume(replica, archive, labels, log);
      do {
        await recorder.record();
        errors.reset();
      } while (await pause(LOOK_EVERY, signal));
    } catch (error) {
      // Whether or not the last write landed, the stored checkpoint says where to go on.
      if (!signal.aborted) errors.write({ cause: messageOf(error) }, "cannot record history");
    }
  } while (await pause(RETRY_AFTER, signal));
}

export class Recorder {
  #savedTime = -Infinity;

  private constructor(
    private readonly replica: Replica,
    private readonly archive: Archive,
    private readonly log: Log,
    private readonly chronicle: Chronicle,
    private cursor: Cursor,
    private revision: number,
  ) {}

  static async resume(
    replica: Replica,
    archive: Archive,
    labels: readonly string[],
    log: Log,
  ): Promise<Recorder> {
    const saved = await archive.checkpoint();
    const state =
      (saved && (await stateAt(replica, parseCursor(saved.cursor, "cursor"), saved.time))) ?? replica.state;
    const chronicle = new Chronicle(saved ?? emptyCheckpoint(state.time), state, state.time, labels);
    return new Recorder(replica, archive, log, chronicle, state.cursor, saved?.revision ?? 0);
  }

  async record(): Promise<void> {
    const { replica, archive, chronicle } = this;
    const head = replica.state.cursor;
    while (this.cursor.number < head.number || this.cursor.epoch !== head.epoch) {
      const commits = await replica.commitsAfter(this.cursor);
      if (commits.length === 0) break;
      // `inSlices` would start the work again if its owner were busy, so each batch has an owner of its own.
      await inSlices(`history ${this.cursor.id}`, () =>
        mapping(commits, (commit) =>
          chronicle.apply({ changesOf: changesIn(commit), ...commit }, replica.state),
        ),
      );
      this.cursor = (commits.at(-1) as Commit).cursor;
    }
    // After the commits, so that it has the edits that led to them.
    const inbox = await archive.inbox();
    if (!chronicle.hasEvents && inbox.notes.length === 0 && replica.now() - this.#savedTime < SAVE_EVERY)
      return;

    const instalment = chronicle.flush(inbox.notes);
    if (!(await archive.save(this.revision++, formatCursor(this.cursor), instalment, inbox)))
      throw new Error("another replica has recorded it");
    this.#savedTime = replica.now();
    for (const episode of instalment.begun) this.#announce(episode);
  }

  #announce({ names, quota, fleet, resource, autoscaler, group, shadow, limit, largest }: Refusals): void {
    const about = {
      cluster: names[0],
      quota: markedName({ quota, fleet }),
      resource,
      limit,
      needed: largest.amount,
    };
    this.log.info(
      { ...about, actor: autoscaler, group, mode: shadow ? "shadow" : "enforced" },
      "an episode of refusals began",
    );
  }
}

/** The present state with the commits since `cursor` undone. Undefined if those are no longer known. */
async function stateAt(replica: Replica, cursor: Cursor, time: number): Promise<State | undefined> {
  try {
    const present = await replica.reach(cursor);
    const count = present.cursor.number - cursor.number;
    if (present.cursor.epoch !== cursor.epoch || count > MOST_COMMITS_REPLAYED) return undefined;
    const commits: Commit[] = [];
    for (let last = cursor; !sameCursor(last, present.cursor); last = (commits.at(-1) as Commit).cursor) {
      const next = (await replica.commitsAfter(last)).slice(0, count - commits.length);
      if (next.length === 0) return undefined;
      for (const commit of next) commits.push(commit);
    }
    const draft = present.draft();
    for (const { changes } of commits.reverse())
      for (const { table, key, before } of changes) draft.write(table, key, before);
    return draft.finish(cursor, time);
  } catch (error) {
    if (error instanceof Refusal && error.reason === "CURSOR_OUT_OF_RANGE") return undefined;
    throw error;
  }
}
