// What every check of `quorate doctor` is given, and what it gives.
import type { Cluster, GetServerInfoResponse, Quorate } from "../../../clients/typescript/index.js";
import type { Hub } from "../cluster/hub.js";
import type { ClientFlags } from "../session.js";

export interface DoctorFlags extends ClientFlags {
  readonly clusterContext?: string;
  readonly serviceUser?: string;
}

export interface Subject {
  readonly flags: DoctorFlags;
  readonly client: Quorate;
  readonly server: GetServerInfoResponse;
  readonly cluster: Cluster;
  readonly isHub: boolean;
  /** The API servers of the hub and of the cluster, with the user's credentials. */
  readonly hub: Hub;
  readonly own: Hub;
}

export interface Outcome {
  readonly status: "ok" | "warning" | "failed" | "skipped";
  readonly message: string;
  readonly remedy?: string;
}

export const ok = (message: string): Outcome => ({ status: "ok", message });
export const skipped = (message: string): Outcome => ({ status: "skipped", message });
export const warning = (message: string, remedy: string): Outcome => ({ status: "warning", message, remedy });
export const failed = (message: string, remedy: string): Outcome => ({ status: "failed", message, remedy });
