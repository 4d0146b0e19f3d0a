import type { Term } from "../../ledger/lease.js";
import type { Log } from "../../runtime/logging.js";
import { HUB } from "../../quota/clusters/clusters.js";
import type { Connections } from "../../sources/connections.js";
import { FleetStatusWriter } from "./fleet-writer.js";
import { StatusWriter } from "./writer.js";
import { inEachCluster } from "../each-cluster.js";

/** Keeps our condition up to date on the quotas of every watched cluster, and the status of the FleetQuotas. */
export function keepStatuses(term: Term, connections: Connections, log: Log): Promise<void> {
  return inEachCluster(term, connections, log, ({ id, connection, log }) => {
    const writer = new StatusWriter(id, connection, term, log);
    if (id !== HUB) return [writer];
    const ofFleet = new FleetStatusWriter(connection, term, log);
    return [writer, { isDue: () => true, round: () => ofFleet.round() }];
  });
}
