// Tells each autoscaler its room in its own terms, so that it does not make the same plan again after a refusal.
import { setMaxListeners } from "node:events";
import type { Term } from "../../ledger/lease.js";
import { SECOND } from "../../model/limits.js";
import { logAbout, type Log } from "../../runtime/logging.js";
import type { Meters } from "../../runtime/meters.js";
import type { Problem } from "../../model/problem.js";
import { messageOf } from "../../model/refusal.js";
import { isCovered, type Scope } from "../../model/scope.js";
import { pause } from "../../runtime/waiting.js";
import { clusters, syncOf, type ClusterId } from "../../quota/clusters/clusters.js";
import type { Connection, Connections } from "../../sources/connections.js";
import { BackOff } from "../../runtime/back-off.js";
import { hasStatus, KubeError } from "../../apiserver/kube-error.js";
import { TIMINGS } from "../../apiserver/timings.js";
import { PoolPublisher } from "./node-pools.js";
import type { Publisher, Target } from "./publisher.js";
import { TrimPublisher } from "./trims.js";

const LOOK_EVERY = SECOND / 4;

export interface Publishing {
  readonly enforce: readonly Scope[];
  readonly maxSurge: number;
  readonly log: Log;
  readonly meters?: Meters;
}

/** Works until the term is over. Each cluster has loops of its own, so a slow one holds up no other. */
export async function keepLimitsPublished(
  term: Term,
  connections: Connections,
  publishing: Publishing,
): Promise<void> {
  const running = new Map<Connection, Promise<unknown>>();
  while (await pause(LOOK_EVERY, term.signal)) {
    for (const [id, connection] of connections.all()) {
      if (running.has(connection)) continue;
      const isOver = () => term.signal.aborted || connections.of(id) !== connection;
      const loops = publishIn(id, connection, term, publishing, isOver);
      running.set(
        connection,
        loops.finally(() => running.delete(connection)),
      );
    }
  }
  await Promise.all(running.values());
}

async function publishIn(
  id: ClusterId,
  connection: Connection,
  term: Term,
  { enforce, ...publishing }: Publishing,
  isOver: () => boolean,
): Promise<void> {
  const cluster = () => term.state.get(clusters, [id]);
  const log = logAbout(publishing.log, { cluster: cluster()?.names[0] ?? id });
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  const target: Target = { ...publishing, id, connection, term, log, signal: ending.signal };

  async function run(publisher: Publisher): Promise<void> {
    const backOff = new BackOff(TIMINGS);
    let logged = "";
    for (let wait = 0; (await pause(wait, term.signal)) && !isOver();) {
      const known = cluster();
      const isEnforced = isCovered(known?.names ?? [], enforce);
      wait = publisher.interval;
      // Room that is worked out from an old picture would be no better than what stands there already.
      if (!known || (isEnforced && syncOf(term.state, known, term.now()).state !== "current")) continue;
      let problems: readonly Problem[];
      try {
        problems = await publisher.reconcile(isEnforced);
        backOff.reset();
        logged = "";
      } catch (error) {
        const message = `cannot publish ${publisher.subject}: ${messageOf(error)}`;
        const cause = error instanceof KubeError ? error.cause : undefined;
        if (message !== logged && !isOver()) log.warn(cause ? { cause: messageOf(cause) } : {}, message);
        logged = message;
        const remedy = hasStatus(error, 403)
          ? `allow ${publisher.rights}`
          : "the service's log has the cause";
        problems = [{ reason: "LimitsNotPublished", message: `${message}; ${remedy}` }];
        wait += backOff.next();
      }
      connection.setProblems(publisher.subject, isEnforced ? problems : []);
    }
  }

  await Promise.all([run(new PoolPublisher(target)), run(new TrimPublisher(target))]);
  ending.abort();
}
