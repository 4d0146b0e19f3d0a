// What sources tell the rules: the few fields that we keep of each Kubernetes object.
import type { Labels } from "../model/names.js";
import type { Problem } from "../model/problem.js";
import type { Shape } from "../model/shape.js";
import type { QuotaSpec } from "./validity/spec.js";

/** The kinds that are read from each cluster itself. A cluster's Machines are read from the hub. */
export const KINDS = ["CapacityQuota", "NodeClaim", "Node", "ResourceSlice"] as const;
/** FleetQuotas come through the source of the hub. */
export type Kind = (typeof KINDS)[number] | "FleetQuota";

/** Names an object within its cluster. */
export interface Reference<K extends string = Kind> {
  readonly kind: K;
  readonly name: string;
}

export interface Condition {
  readonly type: string;
  /** Whether its status is True. The name is stored. */
  readonly holds: boolean;
  readonly observedGeneration: number;
  readonly reason: string;
  readonly message: string;
}

export interface ObservedQuota extends Reference<"CapacityQuota" | "FleetQuota"> {
  /** Empty in a manifest that gives none. */
  readonly uid: string;
  /** 0 in a manifest that gives none. */
  readonly generation: number;
  readonly labels: Labels;
  readonly spec: QuotaSpec;
  readonly changedBy: string;
  /** Only the conditions whose status is True or False. */
  readonly conditions: readonly Condition[];
}

export type PartKind = "Node" | "NodeClaim" | "Machine";

/** A Node, NodeClaim or Machine. Up to three of them describe the same machine. */
export interface ObservedPart<K extends PartKind = PartKind> extends Reference<K> {
  readonly uid: string;
  readonly providerId: string;
  /** Other objects that it says are the same machine. */
  readonly refersTo: readonly Reference<PartKind>[];
  readonly shape: Shape;
  /** True if the shape has the machine's real capacity, and false if it has only what its pods request, or none. */
  readonly sized: boolean;
  /** The reservation that it names, or empty. */
  readonly reservation: string;
  /** A Machine of a Cluster API group, or the Node that one left. The group held room for it, so it matches no slot. */
  readonly inGroup?: boolean;
  /** For a Machine, what its group's nodes are like. */
  readonly siblings?: readonly Shape[];
  /** For a Machine, names the machines that are made like it: its group and its template. */
  readonly lineage?: string;
  readonly createTime?: number;
  /** A Node that Karpenter launched, and has yet to give its claim's labels. */
  readonly unregistered?: boolean;
  /** Karpenter has marked it for disruption, and may ask for its replacement. */
  readonly disrupted?: boolean;
  readonly terminating: boolean;
  readonly problems: readonly Problem[];
}

export interface ObservedSlice extends Reference<"ResourceSlice"> {
  /** Undefined unless it is a GPU driver's, and belongs to one node. */
  readonly content?: SliceOfGpus;
  readonly problems: readonly Problem[];
}

export interface SliceOfGpus {
  readonly node: string;
  /** Empty if the slice does not name its owner. */
  readonly nodeUid: string;
  /** What its GPUs count as, such as "nvidia.com/gpu". */
  readonly resource: string;
  readonly pool: string;
  readonly generation: number;
  /** How many slices that generation of the pool has. */
  readonly sliceCount: number;
  /** The ids by which its devices name each physical GPU. */
  readonly gpus: readonly (readonly string[])[];
}

export type Observed = ObservedQuota | ObservedSlice | ObservedPart<"Node"> | ObservedPart<"NodeClaim">;
