// The few fields that we keep of each of the hub's objects.
import type { Labels } from "../model/names.js";
import type { Problem } from "../model/problem.js";
import type { Scope } from "../model/scope.js";
import type { Shape } from "../model/shape.js";

export const GROUP_KINDS = ["MachineDeployment", "MachinePool", "MachineSet"] as const;
export type GroupKind = (typeof GROUP_KINDS)[number];

export const LISTING_KINDS = ["Cluster", "ArgoCluster", "ClusterProfile"] as const;

export interface HubReference<K extends string = HubKind> {
  readonly kind: K;
  /** Empty for a Namespace. */
  readonly namespace: string;
  readonly name: string;
}

interface Observed<K extends string> extends HubReference<K> {
  readonly problems: readonly Problem[];
}

export interface Namespace extends Observed<"Namespace"> {
  readonly uid: string;
  /** What its ClusterSet labels say. Two if they disagree. */
  readonly sets: readonly string[];
  /** The clusters, and the whole inventories, in which its labels ask for a namespace. */
  readonly asks: readonly Scope[];
  /** Only the `kubecarrier.io/` labels, which are copied to its assignments. */
  readonly labels: Labels;
  /** From the label `quorate.dev/assignments`. Without it, the clusters in this namespace take no assignments. */
  readonly policy?: Policy;
  readonly deleting: boolean;
}

/** What becomes of a member's namespace when its assignment ends. */
export type Policy = "retain" | "delete";

export type AssignmentPhase = "pending" | "ready" | "terminating";

export interface AssignmentStatus {
  readonly phase: AssignmentPhase;
  /** The identity of the cluster that the namespace is made in. Empty until the member has been reached. */
  readonly identity: string;
  readonly namespace?: { readonly name: string; readonly uid: string };
  readonly problem?: Problem;
}

/** Users can edit this object too, so only its uid is trusted when deciding to delete a member's namespace. */
export interface AssignmentObject extends Observed<"ServiceClusterAssignment"> {
  readonly uid: string;
  /** The uid of the hub namespace that it was made for. */
  readonly hubUid: string;
  /** Only the `kubecarrier.io/` labels. */
  readonly labels: Labels;
  /** Whether it has our finalizer. The name is stored. */
  readonly held: boolean;
  readonly deleting: boolean;
  readonly status: AssignmentStatus;
}

export type Health = "healthy" | "unhealthy" | "unknown";

/** A ClusterProfile, a Cluster API Cluster or Argo CD's cluster Secret: what lists a cluster in an inventory. */
export interface Listing extends Observed<(typeof LISTING_KINDS)[number]> {
  readonly displayName: string;
  readonly manager: string;
  readonly labels: Labels;
  readonly properties: Labels;
  readonly version: string;
  /** One value for each of its health conditions. */
  readonly health: readonly Health[];
  /** Cluster API leaves its objects alone, as it does during `clusterctl move`. */
  readonly paused?: boolean;
  readonly deleting: boolean;
}

export type Owners = Readonly<Partial<Record<GroupKind, string>>>;

/** What Cluster API's groups and Machines have in common. */
export interface Owned<K extends string = string> extends Observed<K> {
  /** From its spec, its label or a Cluster that owns it; empty if it has none of them. */
  readonly clusterName: string;
  readonly owners: Owners;
  readonly deleting: boolean;
}

export interface ObservedGroup extends Owned<GroupKind> {
  readonly replicas: number;
  readonly readyReplicas: number;
  /** What its annotations say of its nodes. */
  readonly declared: Shape;
  /** The name of its Template, or empty. */
  readonly template: string;
  /** It is limited to one failure domain, so its nodes share a zone. */
  readonly pinned: boolean;
  /** A MachinePool's machines. */
  readonly providerIds: readonly string[];
}

export interface ObservedMachine extends Owned<"Machine"> {
  readonly uid: string;
  readonly phase: string;
  readonly providerId: string;
  readonly nodeName: string;
  /** Only those that will be copied to its Node. */
  readonly labels?: Labels;
  readonly reservation: string;
}

/** An infrastructure provider's template, of whatever kind. Its name is "KIND.GROUP/NAME". */
export interface Template extends Observed<"Template"> {
  readonly shape: Shape;
}

export type HubObject = Namespace | Listing | ObservedGroup | ObservedMachine | Template | AssignmentObject;
export type HubKind = HubObject["kind"];

export type OfKind<K extends HubKind> = HubObject & { readonly kind: K };

export function isOfKind<K extends HubKind>(object: HubObject, ...kinds: readonly K[]): object is OfKind<K> {
  return (kinds as readonly HubKind[]).includes(object.kind);
}
