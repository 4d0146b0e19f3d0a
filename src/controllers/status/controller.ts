import type { Term } from "../../ledger/lease.js";
import type { Log } from "../../runtime/logging.js";
import { pause } from "../../runtime/waiting.js";
import type { Connections } from "../../sources/connections.js";
import { FleetStatusWriter } from "./fleet-writer.js";
import { StatusWriter } from "./writer.js";
import { inEachCluster, LOOK_EVERY } from "../each-cluster.js";

/** Keeps our condition up to date on the quotas of every watched cluster, and the status of the FleetQuotas. */
export function keepStatuses(term: Term, connections: Connections, log: Log): Promise<void> {
  return inEachCluster(term, connections, log, async (cluster) => {
    const writer = new StatusWriter(cluster.id, cluster.connection, term, cluster.log);
    const ofFleet = new FleetStatusWriter(cluster.connection, term, cluster.log);
    do {
      if (writer.isDue()) await writer.round();
      await ofFleet.round();
    } while ((await pause(LOOK_EVERY, term.signal)) && !cluster.isOver());
  });
}
