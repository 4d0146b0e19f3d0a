// What stands between one pod and a node. The service never sees the pod, so it is matched with the quotas here.
import { create } from "@bufbuild/protobuf";
import {
  LimitUseSchema,
  NodePhase,
  Severity,
  type Finding,
  type LabelSelector,
  type Quorate,
  type Quota,
  type Shortfall,
} from "../../../clients/typescript/index.js";
import { BLOCKING } from "../../explain/fleet-quotas.js";
import { NO_PRICE_LIST } from "../../quota/prices/problems.js";
import { describeLimits } from "../../explain/limits.js";
import { overlaps } from "../../explain/node-affinity.js";
import { obstaclesTo, type Obstacle, type QuotaRoom } from "../../explain/pod-obstacles.js";
import type { Pod } from "../../kube/pod.js";
import { larger, parseQuantity, smaller, sum } from "../../model/quantity.js";
import { amountOf, type Resources } from "../../model/resources.js";
import { parseSelector, type Selector } from "../../model/selector.js";
import { quote } from "../../model/text.js";
import { formatRounded } from "../../model/wording.js";
import { FLEET, sameQuota, type QuotaRef } from "../../quota/counting/quota-ref.js";
import { leftOf, type Amounts } from "../../quota/counting/usage.js";
import { fleetQuotasOver, type Covering } from "../fleet-quotas.js";
import { magnitude, selectorOf } from "../../phrases/words.js";
import { isRead } from "../reach.js";
import { all } from "../session.js";
import type { Report } from "./report.js";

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

export async function aboutPod(pod: Pod, client: Quorate, clusterName: string): Promise<Report> {
  const { cluster } = await client.getCluster({});
  const quotas = cluster && isRead(cluster) ? await all(client.listQuotas()) : [];
  const { findings: known, denials, clusters } = await client.explain({});
  const ofFleet = cluster && isRead(cluster) ? await fleetQuotasOver(client, [cluster]) : [];
  const rooms = [
    ...quotas.filter(({ usage }) => usage).map((quota) => roomOf(quota, known)),
    ...ofFleet.map((each) => lessGuarantees(roomOf(each.quota, known), each, pod)),
  ];
  const { isBlocked, obstacles } = obstaclesTo(pod, rooms);

  const ofQuotas: Finding[] = [];
  for (const obstacle of obstacles) {
    const { quota, fleet } = obstacle.quota;
    const { findings } = await client.explain({ quota, fleetQuota: fleet });
    const use = findings.find(({ reason }) => ["QuotaFull", "QuotaHasRoom"].includes(reason));
    if (use) ofQuotas.push(aboutObstacle(pod, obstacle, use));
  }
  // While a quota waits for its first verdict, the nodes that it may select can be refused.
  const unsettled = quotas.filter(
    ({ enforced, latest }) => !enforced && overlaps(pod.terms, selectorIn(latest?.spec)),
  );
  ofQuotas.push(
    ...known.filter(
      ({ reason, quota, fleetQuota }) =>
        reason === "EditPending" && !fleetQuota && unsettled.some(({ name }) => name === quota),
    ),
  );
  // A FleetQuota may grant nothing for now, whatever room it has.
  const isElsewhere = (name: string) =>
    ofFleet.some(
      ({ quota }) => quota.name === name && !overlaps(pod.terms, selectorIn(quota.enforced?.spec)),
    );
  ofQuotas.push(
    ...known.filter(
      ({ reason, quota, fleetQuota }) => fleetQuota && BLOCKING.includes(reason) && !isElsewhere(quota),
    ),
  );
  // So may a cost limit without a price list.
  const maySelect = ({ quota, fleetQuota }: Finding) =>
    fleetQuota
      ? !isElsewhere(quota)
      : quotas.some(
          ({ name, enforced }) => name === quota && overlaps(pod.terms, selectorIn(enforced?.spec)),
        );
  ofQuotas.push(...known.filter((each) => each.reason === NO_PRICE_LIST.reason && maySelect(each)));
  const ofCluster = known.filter(({ quota, group }) => quota === "" && group === "");

  const subject = `pod ${nameOf(pod)}`;
  const where = `in cluster "${clusterName}"`;
  const summary: string[] = [];
  if (isBlocked)
    summary.push(`The quotas ${where} leave no room for any new node that ${subject} could get.`);
  else if (ofQuotas.length > 0)
    summary.push(
      `The quotas ${where} may keep ${subject} from a node.`,
      "They do unless an autoscaler can add one that they do not select, or one that is small enough.",
    );
  else if (ofCluster.length > 0)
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

  const isInTheWay = ({ cluster, quota }: Shortfall) =>
    obstacles.some((each) => sameQuota(each.quota, { quota, fleet: cluster === FLEET }));
  return {
    opening: summary,
    summary: summary.join(" "),
    findings: [...ofCluster, ...ofQuotas],
    denials: denials.filter(({ shortfalls }) => shortfalls.some(isInTheWay)),
    clusters,
  };
}

/** `use` is the service's finding on the quota, whose holders and remedies are kept. */
function aboutObstacle(pod: Pod, obstacle: Obstacle<Room>, use: Finding): Finding {
  const { quota, coversAll, isCertain, resources } = obstacle;
  const { usage, enforced } = quota.wire;
  const requested = resources
    .filter((resource) => amountOf(pod.requests, resource) > 0n)
    .map((resource) => `${formatRounded(amountOf(pod.requests, resource), resource)} ${resource}`);
  const keptFor = quota.kept
    .filter(({ unused }) => resources.some((each) => amountOf(unused, each) > 0n && leftOf(quota, each) > 0n))
    .map(({ name }) => name);
  const isNodeComing = use.holders.some(
    ({ kind }) => kind.case !== "nodes" || kind.value.phase === NodePhase.PROVISIONING,
  );
  const details = [
    coversAll
      ? "It covers every node that the pod could get."
      : `It covers only some of the nodes that the pod could get: those with ${selectorOf(enforced?.spec)}.`,
    requested.length > 0 && `The pod requests ${requested.join(" and ")}.`,
    keptFor.length > 0 &&
      `The rest is guaranteed to ${keptFor.map(quote).join(" and ")}, which the pod's node would not be in.`,
    !isCertain && "The pod alone would fit, but a machine that holds it may not.",
    isNodeComing && "Some of the room is for nodes that are on their way, and one of those may take the pod.",
  ];
  const [first = ""] = resources;
  return {
    ...use,
    ...(coversAll && isCertain
      ? { reason: "QuotaBlocksPod", severity: Severity.ERROR }
      : { reason: "QuotaMayBlockPod", severity: Severity.WARNING }),
    cause: describeLimits(quota, resources),
    details: details.filter((each) => each !== false),
    limits: resources.map((resource) => {
      const [limit, used, reserved] = [usage?.limits, usage?.used, usage?.reserved].map(
        (each) => each?.[resource],
      );
      return create(LimitUseSchema, { resource, limit, used, reserved });
    }),
    holders: use.holders.toSorted((a, b) => magnitude(b.amounts[first]) - magnitude(a.amounts[first])),
  };
}

interface Room extends QuotaRoom, QuotaRef, Amounts {
  readonly wire: Quota;
  readonly currency?: string;
  /** The shares that the pod's node cannot belong to, and what is kept for each. */
  readonly kept: readonly { readonly name: string; readonly unused: Resources }[];
}

function roomOf(wire: Quota, findings: readonly Finding[]): Room {
  const { name, enforced, usage } = wire;
  const fleet = wire.cluster === FLEET;
  const limits = findings
    .filter(({ quota, fleetQuota }) => quota === name && fleetQuota === fleet)
    .flatMap((finding) => finding.limits);
  return {
    wire,
    quota: name,
    fleet,
    currency: usage?.currency,
    kept: [],
    selector: selectorIn(enforced?.spec),
    limits: resourcesOf(usage?.limits),
    used: resourcesOf(usage?.used),
    reserved: resourcesOf(usage?.reserved),
    headroom: resourcesOf(usage?.headroom),
    denied: limits.filter(({ needed }) => needed !== "").map(({ resource }) => resource),
  };
}

/** Leaves the most that the pod's node could get, in whichever share it may come to be. */
function lessGuarantees(room: Room, { quota, part }: Covering, pod: Pod): Room {
  const shares = (quota.usage?.shares ?? []).map(({ name, ...share }) => {
    const figures = {
      limits: resourcesOf(share.guaranteed),
      used: resourcesOf(share.used),
      reserved: resourcesOf(share.reserved),
    };
    const unused = new Map(
      [...figures.limits.keys()].map((each) => [each, larger(leftOf(figures, each), 0n)]),
    );
    const written = quota.enforced?.spec?.shares.find((each) => each.name === name);
    const mayJoin =
      part.shares.some((each) => each.name === name) && overlaps(pod.terms, selectorIn(written));
    return { name, unused, mayJoin };
  });
  const [own, kept] = [shares.filter(({ mayJoin }) => mayJoin), shares.filter(({ mayJoin }) => !mayJoin)];
  const headroom = Array.from(room.headroom, ([resource, free]) => {
    const unusedBy = (some: typeof shares) => sum(some.map(({ unused }) => amountOf(unused, resource)));
    return [resource, larger(free - unusedBy(kept), smaller(free, unusedBy(own)))] as const;
  });
  return { ...room, kept, headroom: new Map(headroom) };
}

function selectorIn(spec: { selector?: LabelSelector } | undefined): Selector {
  const { matchLabels = {}, matchExpressions = [] } = spec?.selector ?? {};
  return parseSelector({ matchLabels: new Map(Object.entries(matchLabels)), matchExpressions }, "").selector;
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
