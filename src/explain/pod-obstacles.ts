// Which quotas stand between a pending pod and a new node.
import { ONE } from "../model/quantity.js";
import { amountOf, NODES, type Resources } from "../model/resources.js";
import type { Selector } from "../model/selector.js";
import { areCovered, overlaps, type Term } from "./node-affinity.js";

/** Every node has some of these, whether or not the pod requests any. */
const ON_EVERY_NODE = [NODES, "cpu", "memory", "pods", "ephemeral-storage"];

export interface PodNeeds {
  readonly requests: Resources;
  /** A new node must meet one of these. */
  readonly terms: readonly Term[];
}

export interface QuotaRoom {
  readonly selector: Selector;
  readonly limits: Resources;
  readonly headroom: Resources;
  /** The resources of which an autoscaler has lately asked for more than the headroom. */
  readonly denied: readonly string[];
}

export interface Obstacle<Q> {
  readonly quota: Q;
  /** Whether it selects every node that the pod could get, or only some. */
  readonly coversAll: boolean;
  /** If true, no node that holds the pod fits in it. If false, that depends on the machine. */
  readonly isCertain: boolean;
  readonly resources: readonly string[];
}

export interface PodObstacles<Q> {
  /** Whether they leave the pod no new node at all, alone or together. */
  readonly isBlocked: boolean;
  /** Worst first. */
  readonly obstacles: readonly Obstacle<Q>[];
}

export function obstaclesTo<Q extends QuotaRoom>(pod: PodNeeds, quotas: readonly Q[]): PodObstacles<Q> {
  const found = quotas.flatMap((quota) => obstacleIn(pod, quota) ?? []);
  const certain = found.filter(({ isCertain }) => isCertain);
  const selectors = certain.map(({ quota }) => quota.selector);
  const isBlockedByOne = certain.some(({ coversAll }) => coversAll);
  const isBlocked = isBlockedByOne || (certain.length > 0 && areCovered(pod.terms, selectors));

  // A limit of zero on some machines is a ban, which is news only if the pod has no others or an autoscaler ran into it.
  const isIdleBan = ({ quota, coversAll, resources }: Obstacle<Q>) =>
    !coversAll && resources.every((each) => quota.limits.get(each) === 0n && !quota.denied.includes(each));
  const rank = ({ coversAll, isCertain }: Obstacle<Q>) => 2 * Number(isCertain) + Number(coversAll);
  const obstacles = isBlocked && !isBlockedByOne ? found : found.filter((each) => !isIdleBan(each));
  return { isBlocked, obstacles: obstacles.sort((a, b) => rank(b) - rank(a)) };
}

function obstacleIn<Q extends QuotaRoom>({ requests, terms }: PodNeeds, quota: Q): Obstacle<Q> | undefined {
  const { selector, limits, headroom, denied } = quota;
  if (!overlaps(terms, selector)) return undefined;
  const coversAll = areCovered(terms, [selector]);
  const isNeeded = (resource: string) =>
    ON_EVERY_NODE.includes(resource) || amountOf(requests, resource) > 0n;
  const isUsedUp = (resource: string) => amountOf(headroom, resource) <= 0n;
  const least = (resource: string) => (resource === NODES ? ONE : amountOf(requests, resource));

  const limited = [...limits.keys()].sort();
  const lacking = limited.filter(
    (each) => isNeeded(each) && (isUsedUp(each) || amountOf(headroom, each) < least(each)),
  );
  if (lacking.length > 0) return { quota, coversAll, isCertain: true, resources: lacking };

  // A machine is larger than its pods, and a pod that is pinned to a pool with GPUs gets them without asking.
  const isPinned = coversAll && selector.length > 0;
  const doubtful = limited.filter((each) =>
    denied.includes(each)
      ? isNeeded(each) || isPinned
      : isPinned && isUsedUp(each) && amountOf(limits, each) > 0n,
  );
  return doubtful.length > 0 ? { quota, coversAll, isCertain: false, resources: doubtful } : undefined;
}
