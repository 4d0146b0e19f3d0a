// A real cluster, the names under which the hub lists it, and how much of it Quorate can see.
import { Watches } from "./watches.js";

export const INVENTORIES = ["eu", "us", "lab"];
export const CLUSTER_SET = { name: "main", inventories: ["eu", "us"] };
export const ENVS = ["prod", "test"];

export class Cluster {
  /** Each has an `inventory`, a `name` and an `env` label, and is `reached` once Quorate knows where it leads. */
  listings = [];
  /** Quorate has read it in full since it last had no name. */
  loaded = false;
  /** The time up to which its source has vouched for it. */
  confirmed = 0;
  /** The types of which Quorate has seen a node here that had reported in full. */
  reportedTypes = new Set();
  /** While it has left and its records are kept: the `time`, and its `shares` in each fleet quota that covered it. */
  left;

  constructor(name, service) {
    Object.assign(this, { name, service, watches: new Watches(service, this) });
    if (this.isHub) this.listings.push({ name: "local", reached: true });
  }

  get isHub() {
    return this.name === "hub";
  }

  get reached() {
    return this.listings.filter(({ reached }) => reached);
  }

  /** Its autoscalers use the newest name that works. */
  get knownAs() {
    return this.reached.at(-1)?.name;
  }

  call(method, request = {}) {
    return this.service.call(method, { cluster: this.knownAs, ...request });
  }

  /** The names of the quota's shares that are for this cluster. Undefined if the quota does not cover it. */
  sharesUnder(quota) {
    if (!quota.clusters) return quota.cluster === this.name ? [] : undefined;
    if (this.left) return this.left.shares.get(quota.name);
    if (!this.isChosenBy(quota.clusters)) return undefined;
    return quota.shares.filter(({ clusters }) => this.isChosenBy(clusters)).map(({ name }) => name);
  }

  /** One name must meet all that is given. */
  isChosenBy({ inventories, inSet, env }, listings = this.listings) {
    return listings.some(
      (listing) =>
        (!inventories || inventories.includes(listing.inventory)) &&
        (!inSet || CLUSTER_SET.inventories.includes(listing.inventory)) &&
        (!env || env === listing.env),
    );
  }

  /** Whether it belongs under this fleet quota, or share, only by a name that Quorate has not read it under. */
  isUnreadFor({ clusters }) {
    if (!clusters || this.left || !this.isChosenBy(clusters)) return false;
    return !this.loaded || !this.isChosenBy(clusters, this.reached);
  }
}
