// Brings stored records up to date after a release has changed how they are derived.
import { fields } from "../model/codec.js";
import type { Command, Key, Recomputation, Table } from "../model/records.js";
import type { Log } from "../runtime/logging.js";
import type { Writer } from "./ledger.js";

/** Few enough that a Reserve which waits behind one of these commits is not noticeably slower. */
export const RECORDS_IN_A_COMMIT = 100;

interface Progress {
  readonly name: string;
  readonly version: number;
  /** The last record that was recomputed, so that the next lease holder can go on from it. Absent once all are. */
  readonly after?: Key;
}

export const recomputed: Table<Progress> = {
  kind: "recomputed",
  codec: fields<Progress>({ after: "optional" }),
  key: ({ name }) => [name],
};

/**
 * Runs, in order, each recomputation that the ledger has not had in this very version. The lease holder calls it.
 * An older release that takes the lease back will derive records in its own way, so it puts its own versions
 * in the ledger and removes those that it lacks. The newer release then does its work again.
 */
export async function recompute(
  ledger: Writer,
  all: readonly Recomputation<unknown>[],
  log: Log,
): Promise<void> {
  for (const progress of ledger.state.list(recomputed, [])) {
    if (all.some(({ name }) => name === progress.name)) continue;
    await ledger.submit((draft) => draft.remove(recomputed, progress), "recompute");
  }
  for (const recomputation of all) {
    const { name, version } = recomputation;
    const isDone = (progress?: Progress) => progress?.version === version && !progress.after;
    let records = 0;
    while (!isDone(ledger.state.get(recomputed, [name]))) {
      records += (await ledger.submit(nextPage(recomputation), "recompute")).answer;
    }
    if (records > 0) log.info({ recomputation: name, version, records }, "recomputed stored records");
  }
}

function nextPage(recomputation: Recomputation<unknown>): Command<number> {
  const { name, version, table } = recomputation;
  return (draft, now) => {
    const progress = draft.get(recomputed, [name]);
    const keys: Key[] = [];
    for (const value of draft.scan(table, [], progress?.version === version ? progress.after : undefined)) {
      if (keys.push(table.key(value)) === RECORDS_IN_A_COMMIT) break;
    }
    for (const key of keys) {
      // Read only now, because recomputing one record may have changed or removed another.
      const value = draft.get(table, key);
      if (value !== undefined) recomputation.recompute(draft, value, now);
    }
    draft.put(recomputed, { name, version, after: keys[RECORDS_IN_A_COMMIT - 1] });
    return keys.length;
  };
}
