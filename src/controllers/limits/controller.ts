// Tells each autoscaler its room in its own terms, so that it does not make the same plan again after a refusal.
import { setMaxListeners } from "node:events";
import type { Term } from "../../ledger/lease.js";
import { LogOnce, type Log } from "../../runtime/logging.js";
import type { Meters } from "../../runtime/meters.js";
import type { Problem } from "../../model/problem.js";
import { messageOf } from "../../model/refusal.js";
import { isCovered, type Scope } from "../../model/scope.js";
import { pause } from "../../runtime/waiting.js";
import { clusters, syncOf } from "../../quota/clusters/clusters.js";
import type { Connections } from "../../sources/connections.js";
import { BackOff } from "../../runtime/back-off.js";
import { causeOf, hasStatus } from "../../apiserver/kube-error.js";
import { TIMINGS } from "../../apiserver/timings.js";
import { PoolPublisher } from "./node-pools.js";
import type { Publisher, Target } from "./publisher.js";
import { TrimPublisher } from "./trims.js";
import { inEachCluster } from "../each-cluster.js";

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
  return inEachCluster(term, connections, log, async (cluster) => {
    const ending = new AbortController();
    setMaxListeners(0, ending.signal);
    const target: Target = { ...cluster, maxSurge, meters, signal: ending.signal };
    const publishers = [new PoolPublisher(target), new TrimPublisher(target)];
    await Promise.all(publishers.map((publisher) => run(publisher, target, enforce)));
    ending.abort();
  });
}

async function run(publisher: Publisher, target: Target, enforce: readonly Scope[]): Promise<void> {
  const { id, connection, term, log, isOver } = target;
  const backOff = new BackOff(TIMINGS);
  const errors = new LogOnce(log);
  for (let wait = 0; (await pause(wait, term.signal)) && !isOver();) {
    const known = term.state.get(clusters, [id]);
    const isEnforced = isCovered(known?.names ?? [], enforce);
    wait = publisher.interval;
    // While the cluster is stale, new limits would be no more accurate than those that are published already.
    if (!known || (isEnforced && syncOf(term.state, known, term.now()).state !== "current")) continue;
    let problems: readonly Problem[];
    try {
      problems = await publisher.reconcile(isEnforced);
      backOff.reset();
      errors.reset();
    } catch (error) {
      const message = `cannot publish ${publisher.subject}: ${messageOf(error)}`;
      if (!isOver()) errors.write(causeOf(error), message);
      const remedy = hasStatus(error, 403) ? `allow ${publisher.rights}` : "the service's log has the cause";
      problems = [{ reason: "LimitsNotPublished", message: `${message}; ${remedy}` }];
      wait += backOff.next();
    }
    connection.setProblems(publisher.subject, isEnforced ? problems : []);
  }
}
