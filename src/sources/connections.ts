import type { StoredFleetQuota } from "../kube/fleet-quota-status.js";
import type { StoredQuota } from "../kube/quota-status.js";
import type { Problem } from "../model/problem.js";
import type { ClusterId } from "../quota/clusters/clusters.js";
import type { Cache } from "../apiserver/cache.js";
import type { KubeClient } from "../apiserver/client.js";

/** The way to a cluster that is being watched. Its client fails every call once the watching has ended. */
export interface Connection {
  readonly client: KubeClient;
  /** As the cluster has them now, with what the ledger does not keep. */
  readonly quotas: Pick<Cache<StoredQuota>, "version" | "values">;
  /** Only the hub has any. */
  readonly fleetQuotas: Pick<Cache<StoredFleetQuota>, "values">;
  /** Shows these on the cluster, in the place of the last that this `owner` gave. */
  readonly setProblems: (owner: string, problems: readonly Problem[]) => void;
}

/** Where sources leave their connections, for controllers to write through. */
export class Connections {
  /** That of every member. See `stretchFor`. */
  stretch = 0;
  readonly #byId = new Map<ClusterId, Connection>();
  readonly #ownClients = new Map<string, KubeClient>();

  of(id: ClusterId): Connection | undefined {
    return this.#byId.get(id);
  }

  /** A client with this name's own credentials. The cluster's connection may use another inventory's. */
  ownClientOf(name: string): KubeClient | undefined {
    return this.#ownClients.get(name);
  }

  ownClients(): Iterable<readonly [name: string, KubeClient]> {
    return this.#ownClients;
  }

  setOwnClient(name: string, client: KubeClient | undefined): void {
    if (client) this.#ownClients.set(name, client);
    else this.#ownClients.delete(name);
  }

  all(): Iterable<readonly [ClusterId, Connection]> {
    return this.#byId;
  }

  add(id: ClusterId, connection: Connection): void {
    this.#byId.set(id, connection);
  }

  remove(id: ClusterId): void {
    this.#byId.delete(id);
  }
}
