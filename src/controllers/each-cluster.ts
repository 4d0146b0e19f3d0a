import type { Term } from "../ledger/lease.js";
import { SECOND } from "../model/limits.js";
import { clusters, type ClusterId } from "../quota/clusters/clusters.js";
import { logAbout, type Log } from "../runtime/logging.js";
import { pause } from "../runtime/waiting.js";
import type { Connection, Connections } from "../sources/connections.js";

export const LOOK_EVERY = SECOND / 4;

export interface ConnectedCluster {
  readonly id: ClusterId;
  readonly connection: Connection;
  readonly term: Term;
  /** Names the cluster on every line. */
  readonly log: Log;
  /** True once the term has ended, or the cluster is no longer watched through this connection. */
  readonly isOver: () => boolean;
}

/** Runs a loop of its own for each connected cluster until the term ends, so that a slow cluster delays no other. */
export async function inEachCluster(
  term: Term,
  connections: Connections,
  log: Log,
  loop: (cluster: ConnectedCluster) => Promise<void>,
): Promise<void> {
  const running = new Map<Connection, Promise<unknown>>();
  while (await pause(LOOK_EVERY, term.signal)) {
    for (const [id, connection] of connections.all()) {
      if (running.has(connection)) continue;
      const cluster = term.state.get(clusters, [id])?.names[0] ?? id;
      const isOver = () => term.signal.aborted || connections.of(id) !== connection;
      const looping = loop({ id, connection, term, log: logAbout(log, { cluster }), isOver });
      const ended = looping.finally(() => running.delete(connection));
      running.set(connection, ended);
    }
  }
  await Promise.all(running.values());
}
