import { setMaxListeners } from "node:events";
import type { Term } from "../ledger/lease.js";
import { SECOND } from "../model/limits.js";
import { clusters, type ClusterId } from "../quota/clusters/clusters.js";
import { logAbout, type Log } from "../runtime/logging.js";
import { pause } from "../runtime/waiting.js";
import type { Connection, Connections } from "../sources/connections.js";

const LOOK_EVERY = SECOND / 4;

export interface ConnectedCluster {
  readonly id: ClusterId;
  readonly connection: Connection;
  readonly term: Term;
  /** Names the cluster on every line. */
  readonly log: Log;
  /** For further informers on it. */
  readonly stretch: () => number;
  /** Aborts once the term has ended, or the cluster is no longer watched through this connection. */
  readonly signal: AbortSignal;
}

/** One controller's work in one cluster. */
export interface Worker {
  /** It is asked of every cluster several times a second, so it must be cheap while nothing changes. */
  isDue(now: number): boolean;
  /** Never throws. */
  round(): Promise<void>;
}

/**
 * Runs each connected cluster's workers whenever they are due, until the term ends. None waits for another, so a
 * slow cluster delays no other. One timer serves them all, so an idle cluster costs next to nothing.
 */
export async function inEachCluster(
  term: Term,
  connections: Connections,
  log: Log,
  workersFor: (cluster: ConnectedCluster) => readonly Worker[],
): Promise<void> {
  const running = new Map<
    Connection,
    { id: ClusterId; workers: readonly Worker[]; ending: AbortController }
  >();
  const rounds = new Map<Worker, Promise<unknown>>();
  const stretch = () => connections.stretch;

  function start(id: ClusterId, connection: Connection): void {
    const ending = new AbortController();
    setMaxListeners(0, ending.signal);
    const cluster = term.state.get(clusters, [id])?.names[0] ?? id;
    const workers = workersFor({
      id,
      connection,
      term,
      stretch,
      log: logAbout(log, { cluster }),
      signal: ending.signal,
    });
    running.set(connection, { id, workers, ending });
  }

  while (await pause(LOOK_EVERY, term.signal)) {
    for (const [id, connection] of connections.all()) if (!running.has(connection)) start(id, connection);
    const now = term.now();
    for (const [connection, { id, workers, ending }] of running) {
      if (connections.of(id) !== connection) {
        running.delete(connection);
        ending.abort();
        continue;
      }
      for (const worker of workers) {
        if (rounds.has(worker) || !worker.isDue(now)) continue;
        rounds.set(
          worker,
          worker.round().finally(() => rounds.delete(worker)),
        );
      }
    }
  }
  for (const { ending } of running.values()) ending.abort();
  await Promise.all(rounds.values());
}
