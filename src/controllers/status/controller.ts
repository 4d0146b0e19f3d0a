import type { Term } from "../../ledger/lease.js";
import { SECOND } from "../../model/limits.js";
import { logAbout, type Log } from "../../runtime/logging.js";
import { pause } from "../../runtime/waiting.js";
import { clusters } from "../../quota/clusters/clusters.js";
import type { Connection, Connections } from "../../sources/connections.js";
import { StatusWriter } from "./writer.js";

const LOOK_EVERY = SECOND / 4;

/** Keeps our condition right on the quotas of every watched cluster. A slow cluster holds up no other. */
export async function keepStatuses(term: Term, connections: Connections, log: Log): Promise<void> {
  const writers = new WeakMap<Connection, StatusWriter>();
  const rounds = new Map<StatusWriter, Promise<unknown>>();
  while (await pause(LOOK_EVERY, term.signal)) {
    for (const [id, connection] of connections.all()) {
      let writer = writers.get(connection);
      if (!writer) {
        const cluster = term.state.get(clusters, [id])?.names[0] ?? id;
        writer = new StatusWriter(id, connection, term, logAbout(log, { cluster }));
        writers.set(connection, writer);
      }
      if (!rounds.has(writer) && writer.isDue())
        rounds.set(
          writer,
          writer.round().finally(() => rounds.delete(writer)),
        );
    }
  }
  await Promise.all(rounds.values());
}
