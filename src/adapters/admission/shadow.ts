// Shadow mode reserves nothing. So without this, each claim of a burst would find the same room, and none be refused.
import type { Ledger } from "../../ledger/ledger.js";
import type { State } from "../../ledger/state.js";
import { nodeWith } from "../../quota/counting/nodes.js";
import { reservations, type Reservation } from "../../quota/reservations/reservations.js";
import type { ClusterId } from "../../quota/clusters/clusters.js";

const MOST_IN_A_CLUSTER = 1000;

/** The reservations that this replica would have made, each until the informer shows its claim. */
export class ShadowReservations {
  readonly #byCluster = new Map<ClusterId, Reservation[]>();

  constructor(private readonly ledger: Ledger) {}

  add(reservation: Reservation): void {
    const earlier = this.#byCluster.get(reservation.cluster) ?? [];
    this.#byCluster.set(reservation.cluster, [...earlier, reservation].slice(-MOST_IN_A_CLUSTER));
  }

  /** The present state, as it would be with those of one cluster. */
  stateOf(cluster: ClusterId): State {
    const { ledger } = this;
    const isAwaited = ({ admitted, expireTime }: Reservation) =>
      ledger.now() < expireTime &&
      !nodeWith(ledger.state, cluster, { kind: "NodeClaim", name: admitted?.name ?? "" });
    const awaited = this.#byCluster.get(cluster)?.filter(isAwaited) ?? [];
    this.#byCluster.delete(cluster);
    if (awaited.length === 0) return ledger.state;
    this.#byCluster.set(cluster, awaited);
    return ledger.preview((draft) => awaited.forEach((each) => draft.put(reservations, each))).state;
  }
}
