// What stands between one pod and a node, in words.
import {
  NodePhase,
  Validity,
  type Denial,
  type Quota,
  type Validator,
} from "../../../clients/typescript/index.js";
import type { Pod } from "../../kube/pod.js";
import { formatQuantity, parseQuantity } from "../../model/quantity.js";
import { amountOf, type Resources } from "../../model/resources.js";
import { overlaps } from "../../explain/node-affinity.js";
import { obstaclesTo, type Obstacle, type QuotaRoom } from "../../explain/pod-obstacles.js";
import { aboutFullQuota, aboutVerdicts, stillDenied, type Finding } from "./diagnosis.js";
import { selectorIn, type Holders } from "./holders.js";
import { amount, selectorOf } from "../output/words.js";
import type { Aimed } from "../session.js";

interface Facts {
  readonly quotas: readonly Quota[];
  readonly validators: readonly Validator[];
  readonly denials: readonly Denial[];
  /** False if the cluster as a whole has a finding, such as that it is stale. */
  readonly isClusterSound: boolean;
}

interface PodDiagnosis {
  readonly summary: readonly string[];
  readonly findings: readonly Finding[];
  readonly inTheWay: readonly Quota[];
}

type Room = QuotaRoom & { readonly wire: Quota };

/** The whole answer, for a pod that no new node would help. */
export function whyNotWaiting(pod: Pod): string | undefined {
  const subject = `Pod ${nameOf(pod)}`;
  if (pod.nodeName)
    return `${subject} is already scheduled, on node "${pod.nodeName}". No quota is in its way.`;
  if (pod.ended) return `${subject} has finished or is being deleted, so it waits for no node.`;
  if (!overlaps(pod.terms, []))
    return `${subject} can use no new node: its nodeSelector and node affinity name an existing one, or match none. No quota is in its way.`;
  return undefined;
}

export async function aboutPod(
  pod: Pod,
  { quotas, validators, denials, isClusterSound }: Facts,
  loadHolders: () => Promise<(quota: Quota) => Holders>,
  flags: Aimed,
): Promise<PodDiagnosis> {
  const rooms = quotas.filter(({ usage }) => usage).map((quota) => roomOf(quota, denials));
  const { isBlocked, obstacles } = obstaclesTo(pod, rooms);
  const holdersOf = obstacles.length > 0 ? await loadHolders() : undefined;
  // While a quota waits for its first verdict, the nodes that it may select can be refused.
  const unsettled = quotas.filter(
    ({ enforced, latest }) =>
      !enforced && latest?.validity === Validity.PENDING && overlaps(pod.terms, selectorIn(latest)),
  );
  const findings = [
    ...(holdersOf
      ? obstacles.map((each) => aboutObstacle(pod, each, holdersOf(each.quota.wire), flags))
      : []),
    ...unsettled.flatMap((quota) => aboutVerdicts(quota, validators, flags)),
  ];

  const subject = `pod ${nameOf(pod)}`;
  const where = `in cluster "${flags.cluster}"`;
  const summary: string[] = [];
  if (isBlocked)
    summary.push(`The quotas ${where} leave no room for any new node that ${subject} could get.`);
  else if (findings.length > 0)
    summary.push(
      `The quotas ${where} may keep ${subject} from a node.`,
      "They do unless an autoscaler can add one that they do not select, or one that is small enough.",
    );
  else if (!isClusterSound)
    summary.push(`No quota is known to stand between ${subject} and a node, but the cluster has a problem.`);
  else
    summary.push(
      `No quota ${where} stands between ${subject} and a node.`,
      `If it stays pending, see its Events: kubectl describe pod ${pod.name} -n ${pod.namespace}`,
    );
  if (pod.schedulingGates.length > 0)
    summary.push(
      `No autoscaler acts on it until its scheduling gates are removed: ${pod.schedulingGates.join(", ")}.`,
    );
  return { summary, findings, inTheWay: obstacles.map(({ quota }) => quota.wire) };
}

function aboutObstacle(pod: Pod, obstacle: Obstacle<Room>, holders: Holders, flags: Aimed): Finding {
  const { quota, coversAll, isCertain, resources } = obstacle;
  const finding = aboutFullQuota(quota.wire, resources, holders, flags);
  const requested = resources
    .filter((resource) => amountOf(pod.requests, resource) > 0n)
    .map((each) => `${amount(each, formatQuantity(amountOf(pod.requests, each), each))} ${each}`);
  const isNodeComing =
    holders.reservations.length + holders.groups.length > 0 ||
    holders.nodes.some(({ phase }) => phase === NodePhase.PROVISIONING);
  const details = [
    coversAll
      ? "It covers every node that the pod could get."
      : `It covers only some of the nodes that the pod could get: those with ${selectorOf(quota.wire.enforced?.spec)}.`,
    requested.length > 0 && `The pod requests ${requested.join(" and ")}.`,
    !isCertain && "The pod alone would fit, but a machine that holds it may not.",
    isNodeComing && "Some of the room is for nodes that are on their way, and one of those may take the pod.",
  ];
  return {
    ...finding,
    reason: coversAll && isCertain ? "QuotaBlocksPod" : "QuotaMayBlockPod",
    details: [...details.filter((each) => each !== false), ...finding.details],
  };
}

function roomOf(wire: Quota, denials: readonly Denial[]): Room {
  return {
    wire,
    selector: selectorIn(wire.enforced),
    limits: resourcesOf(wire.usage?.limits),
    headroom: resourcesOf(wire.usage?.headroom),
    denied: stillDenied(wire, denials),
  };
}

function resourcesOf(amounts: Record<string, string> = {}): Resources {
  return new Map(
    Object.entries(amounts).flatMap(([resource, text]) => {
      const quantity = parseQuantity(text);
      return typeof quantity === "bigint" ? [[resource, quantity] as const] : [];
    }),
  );
}

function nameOf({ namespace, name }: Pod): string {
  return `"${namespace}/${name}"`;
}
