import { CAPACITY_QUOTAS } from "../../kube/resources.js";
import { trimObject } from "../../kube/trim-quota.js";
import type { Problem } from "../../model/problem.js";
import {
  LONGEST_TRIM,
  markTrimReady,
  trimming,
  trimQuotasOf,
  type TrimQuota,
} from "../../quota/reservations/trims.js";
import { discover } from "../../apiserver/discovery.js";
import { ignoreStatus, KubeError } from "../../apiserver/kube-error.js";
import type { Publisher, Target } from "./publisher.js";

/** Keeps a cluster's trim quotas equal to what its reservations ask for. */
export class TrimPublisher implements Publisher {
  readonly subject = "quotas for Cluster Autoscaler";
  readonly rights = 'the verbs "create", "patch" and "delete" on "capacityquotas.autoscaling.x-k8s.io"';
  /** The expander waits for these within the autoscaler's timeout of 5 seconds. */
  readonly interval = 0;
  #collection: string | undefined;
  /** The version of the informer's cache in which there was no trim quota. */
  #cleanVersion: number | undefined;

  constructor(private readonly target: Target) {}

  isSettled(): boolean {
    const { id, term, connection } = this.target;
    return this.#cleanVersion === connection.quotas.version && term.state.list(trimming, [id]).length === 0;
  }

  async reconcile(isEnforced: boolean): Promise<Problem[]> {
    const { id, term, connection } = this.target;
    const { state } = term;
    const asking = state
      .list(trimming, [id])
      .filter(({ createTime }) => isEnforced && term.now() < createTime + LONGEST_TRIM);
    if (asking.length === 0 && this.#cleanVersion === connection.quotas.version) return [];

    const stored = new Map(
      [...connection.quotas.values()].flatMap(({ name, trim }) => (trim ? [[name, trim]] : [])),
    );
    this.#cleanVersion = stored.size === 0 ? connection.quotas.version : undefined;
    const wanted = new Map(asking.map((reservation) => [reservation, trimQuotasOf(state, reservation)]));
    const names = new Set([...wanted.values()].flat().map(({ name }) => name));
    for (const name of stored.keys()) if (!names.has(name)) await this.#delete(name);

    for (const [reservation, quotas] of wanted) {
      const outdated = quotas.filter(({ name, nodes }) => stored.get(name)?.nodes !== nodes);
      for (const quota of outdated) await this.#apply(quota);
      const isReady = outdated.length === 0 && quotas.every(({ name }) => stored.get(name)?.isValid);
      if (isReady && !reservation.trim?.ready)
        await term.submit(markTrimReady(reservation), "--publish-limits");
    }
    return [];
  }

  async #apply(quota: TrimQuota): Promise<void> {
    const collection = await this.#discover();
    await this.target.connection.client.apply(`${collection}/${quota.name}`, trimObject(collection, quota));
  }

  async #delete(name: string): Promise<void> {
    const collection = await this.#discover();
    await this.target.connection.client.delete(`${collection}/${name}`, {}).catch(ignoreStatus(404));
  }

  async #discover(): Promise<string> {
    this.#collection ??= await discover(this.target.connection.client, CAPACITY_QUOTAS);
    if (this.#collection === undefined) throw new KubeError("the CapacityQuota CRD is not installed");
    return this.#collection;
  }
}
