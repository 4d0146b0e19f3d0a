// What sources tell the rules: the few fields that we keep of each Kubernetes object.
import type { Labels } from "../model/names.js";
import type { Problem } from "../model/problem.js";
import type { Shape } from "../model/shape.js";
import type { QuotaSpec } from "./validity/spec.js";

/** Those that are read from the cluster itself. Its Machines are on the hub. */
export const KINDS = ["CapacityQuota", "NodeClaim", "Node"] as const;
export type Kind = (typeof KINDS)[number];

/** Names an object within its cluster. */
export interface Reference<K extends string = Kind> {
  readonly kind: K;
  readonly name: string;
}

export interface Condition {
  readonly type: string;
  readonly holds: boolean;
  readonly observedGeneration: number;
  readonly reason: string;
  readonly message: string;
}

export interface ObservedQuota extends Reference<"CapacityQuota"> {
  /** Empty in a manifest that gives none. */
  readonly uid: string;
  /** 0 in a manifest that gives none. */
  readonly generation: number;
  readonly labels: Labels;
  readonly spec: QuotaSpec;
  readonly changedBy: string;
  /** Those that are True or False. */
  readonly conditions: readonly Condition[];
}

export type PartKind = "Node" | "NodeClaim" | "Machine";

/** One of the objects that stand for a machine. */
export interface ObservedPart<K extends PartKind = PartKind> extends Reference<K> {
  readonly uid: string;
  readonly providerId: string;
  /** Other objects that it says are the same machine. */
  readonly refersTo: readonly Reference<PartKind>[];
  readonly shape: Shape;
  /** Whether the shape's capacity is the machine's own, and not merely what was requested of it. */
  readonly sized: boolean;
  /** The reservation that it names, or empty. */
  readonly reservation: string;
  /** Its group held room for it, so it fills no slot by resemblance. */
  readonly inGroup?: boolean;
  /** Karpenter has marked it for disruption, and may ask for its replacement. */
  readonly disrupted?: boolean;
  readonly terminating: boolean;
  readonly problems: readonly Problem[];
}

export type Observed = ObservedQuota | ObservedPart<"Node"> | ObservedPart<"NodeClaim">;
