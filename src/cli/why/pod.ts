// What stands between one pod and a node. The service never sees the pod, so it is matched with the quotas here.
import { create } from "@bufbuild/protobuf";
import {
  LimitUseSchema,
  NodePhase,
  Severity,
  type Finding,
  type Generation,
  type Quorate,
  type Quota,
} from "../../../clients/typescript/index.js";
import { describeLimits } from "../../explain/limits.js";
import { overlaps } from "../../explain/node-affinity.js";
import { obstaclesTo, type Obstacle } from "../../explain/pod-obstacles.js";
import type { Pod } from "../../kube/pod.js";
import { parseQuantity } from "../../model/quantity.js";
import { amountOf, type Resources } from "../../model/resources.js";
import { parseSelector, type Selector } from "../../model/selector.js";
import { formatRounded } from "../../model/wording.js";
import { magnitude, selectorOf } from "../output/words.js";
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
  const rooms = quotas.filter(({ usage }) => usage).map((quota) => roomOf(quota, known));
  const { isBlocked, obstacles } = obstaclesTo(pod, rooms);

  const ofQuotas: Finding[] = [];
  for (const obstacle of obstacles) {
    const { findings } = await client.explain({ quota: obstacle.quota.quota });
    const use = findings.find(({ reason }) => ["QuotaFull", "QuotaHasRoom"].includes(reason));
    if (use) ofQuotas.push(aboutObstacle(pod, obstacle, use));
  }
  // While a quota waits for its first verdict, the nodes that it may select can be refused.
  const unsettled = quotas.filter(
    ({ enforced, latest }) => !enforced && overlaps(pod.terms, selectorIn(latest)),
  );
  ofQuotas.push(
    ...known.filter(
      ({ reason, quota }) => reason === "EditPending" && unsettled.some(({ name }) => name === quota),
    ),
  );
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

  const inTheWay = new Set(obstacles.map(({ quota }) => quota.quota));
  return {
    opening: summary,
    summary: summary.join(" "),
    findings: [...ofCluster, ...ofQuotas],
    denials: denials.filter(({ shortfalls }) => shortfalls.some(({ quota }) => inTheWay.has(quota))),
    clusters,
  };
}

/** `use` is the service's finding on the quota, whose holders and remedies are kept. */
function aboutObstacle(pod: Pod, obstacle: Obstacle<ReturnType<typeof roomOf>>, use: Finding): Finding {
  const { quota, coversAll, isCertain, resources } = obstacle;
  const { usage, enforced } = quota.wire;
  const requested = resources
    .filter((resource) => amountOf(pod.requests, resource) > 0n)
    .map((resource) => `${formatRounded(amountOf(pod.requests, resource), resource)} ${resource}`);
  const isNodeComing = use.holders.some(
    ({ kind }) => kind.case !== "nodes" || kind.value.phase === NodePhase.PROVISIONING,
  );
  const details = [
    coversAll
      ? "It covers every node that the pod could get."
      : `It covers only some of the nodes that the pod could get: those with ${selectorOf(enforced?.spec)}.`,
    requested.length > 0 && `The pod requests ${requested.join(" and ")}.`,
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

function roomOf(wire: Quota, findings: readonly Finding[]) {
  const { name, enforced, usage } = wire;
  const limits = findings.filter(({ quota }) => quota === name).flatMap((finding) => finding.limits);
  return {
    wire,
    quota: name,
    selector: selectorIn(enforced),
    limits: resourcesOf(usage?.limits),
    used: resourcesOf(usage?.used),
    reserved: resourcesOf(usage?.reserved),
    headroom: resourcesOf(usage?.headroom),
    denied: limits.filter(({ needed }) => needed !== "").map(({ resource }) => resource),
  };
}

function selectorIn(generation: Generation | undefined): Selector {
  const { matchLabels = {}, matchExpressions = [] } = generation?.spec?.selector ?? {};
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
