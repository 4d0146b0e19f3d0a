// Tells each autoscaler its room in its own terms, so that it does not make the same plan again after a refusal.
import type { Term } from "../../ledger/lease.js";
import { LogOnce, type Log } from "../../runtime/logging.js";
import type { Meters } from "../../runtime/meters.js";
import type { Problem } from "../../model/problem.js";
import { messageOf } from "../../model/refusal.js";
import type { Scope } from "../../model/scope.js";
import { isEnforced } from "../../quota/bypass/bypasses.js";
import { clusters, syncOf } from "../../quota/clusters/clusters.js";
import type { Connections } from "../../sources/connections.js";
import { BackOff } from "../../runtime/back-off.js";
import { causeOf, hasStatus } from "../../apiserver/kube-error.js";
import { TIMINGS } from "../../apiserver/timings.js";
import { PoolPublisher } from "./node-pools.js";
import type { Publisher, Target } from "./publisher.js";
import { TrimPublisher } from "./trims.js";
import { inEachCluster, type Worker } from "../each-cluster.js";

export interface Publishing {
  readonly enforce: readonly Scope[];
  readonly maxSurge: number;
  readonly log: Log;
  readonly meters?: Meters;
}

export function keepLimitsPublished(
  term: Term,
  connections: Connections,
  { enforce, maxSurge, meters, log }: Publishing,
): Promise<void> {
  return inEachCluster(term, connections, log, (cluster) => {
    const target: Target = { ...cluster, maxSurge, meters };
    return [new PoolPublisher(target), new TrimPublisher(target)].map((each) =>
      workerFor(each, target, enforce),
    );
  });
}

function workerFor(publisher: Publisher, target: Target, enforce: readonly Scope[]): Worker {
  const { id, connection, term, log, signal } = target;
  const backOff = new BackOff(TIMINGS);
  const errors = new LogOnce(log);
  let notBefore = 0;
  let hasFailed = false;
  /** As of the last round. A bypass ends by the clock, so no change to the state need announce it. */
  let enforces = false;
  const enforcesAt = (now: number) =>
    isEnforced(term.state, term.state.get(clusters, [id])?.names ?? [], enforce, now);

  async function round(): Promise<void> {
    const known = term.state.get(clusters, [id]);
    const wanted = enforcesAt(term.now());
    // While the cluster is stale, new limits would be no more accurate than those that are published already.
    if (!known || (wanted && syncOf(term.state, known, term.now()).state !== "current")) return;
    enforces = wanted;
    let problems: readonly Problem[];
    try {
      problems = await publisher.reconcile(enforces);
      hasFailed = false;
      backOff.reset();
      errors.reset();
    } catch (error) {
      const message = `cannot publish ${publisher.subject}: ${messageOf(error)}`;
      if (!signal.aborted) errors.write(causeOf(error), message);
      const remedy = hasStatus(error, 403) ? `allow ${publisher.rights}` : "the service's log has the cause";
      problems = [{ reason: "LimitsNotPublished", message: `${message}; ${remedy}` }];
      hasFailed = true;
      notBefore = term.now() + publisher.interval + backOff.next();
    }
    connection.setProblems(publisher.subject, enforces ? problems : []);
  }

  return {
    isDue(now) {
      if (now < notBefore) return false;
      notBefore = now + publisher.interval;
      return hasFailed || !publisher.isSettled() || enforcesAt(now) !== enforces;
    },
    round,
  };
}
