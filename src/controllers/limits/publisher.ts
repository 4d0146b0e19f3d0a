import type { Meters } from "../../runtime/meters.js";
import type { Problem } from "../../model/problem.js";
import type { ConnectedCluster } from "../each-cluster.js";

/** The cluster that a publisher writes to. */
export interface Target extends ConnectedCluster {
  readonly maxSurge: number;
  readonly meters?: Meters;
}

/** Keeps one kind of published limit right in one cluster. */
export interface Publisher {
  readonly subject: string;
  /** The RBAC that it needs, for people. */
  readonly rights: string;
  /** The least time from one look to the next. */
  readonly interval: number;
  /** Whether `reconcile` would do nothing, and give what it did last time. Cheap, and errs only towards "no". */
  isSettled(): boolean;
  /** Gives the cluster's problems. In a cluster that is not enforced, it removes what was published. */
  reconcile(isEnforced: boolean): Promise<readonly Problem[]>;
}
