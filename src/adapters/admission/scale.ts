import { entries } from "../../fleet/inventory/entries.js";
import { GROUP_KINDS, type GroupKind } from "../../fleet/observed.js";
import { noteScaleDown } from "../../fleet/cluster-api/scale-ups.js";
import { admitScaleUp, mayLimitScaleUp, scaledBy, type Scaling } from "../../fleet/cluster-api/scaling.js";
import { CLUSTER_API, countOf, projectGroup } from "../../kube/cluster-api.js";
import { Field, type JsonObject } from "../../kube/fields.js";
import { SECOND } from "../../model/limits.js";
import type { View } from "../../model/records.js";
import { Refusal } from "../../model/refusal.js";
import { quote } from "../../model/text.js";
import { getCluster, HUB, requireCurrent } from "../../quota/clusters/clusters.js";
import type { Gate } from "./gate.js";
import { authorOf, objectOf, type Reply, type Request } from "./review.js";

/** How long to wait for the informers to show a group, or its cluster, that was created a moment ago. */
const NEWS_WITHIN = SECOND;

const MANAGED_BY = `${CLUSTER_API}/replicas-managed-by`;

export const SCALED = new Map(GROUP_KINDS.map((kind) => [`${kind.toLowerCase()}s`, kind]));

export async function validateScale(gate: Gate, hub: string, request: Request): Promise<Reply> {
  const { ledger } = gate;
  const scaling = scalingIn(request);
  if (!scaling) return {};
  const isOnHub = getCluster(ledger.state, HUB).names.includes(hub);
  const mayEnforce = gate.mayEnforceIn(scaling.group.namespace);
  if (scaling.replicas < scaling.from) {
    // A scale-down is never refused, even if the store is away.
    if (isOnHub && mayEnforce && !request.dryRun)
      await ledger.submit(noteScaleDown(scaling.group), scaling.autoscaler).catch(() => undefined);
    return {};
  }
  if (isOnlyReported(request)) return unchecked(`the pool is annotated ${MANAGED_BY}`);
  if (!isOnHub) return unchecked("only the hub's Cluster API objects are read");

  const state = await ledger.until((view) => isKnown(view, scaling), mayEnforce ? NEWS_WITHIN : 0);
  const scaled = scaledBy(state, scaling);
  if (scaled?.parent) return {};
  const entry = scaled && state.get(entries, [scaled.cluster]);
  if (scaled && entry && entry.sync.state !== "unwatched") {
    // The hub made the call, but it is the member whose quotas it guards.
    gate.hearFrom("scale", entry.name);
    return gate.rule(request, {
      cluster: entry.name,
      mayBeLimited: (view, now) => mayLimitScaleUp(view, scaled, now),
      command: admitScaleUp(scaling, scaled),
    });
  }

  if (!mayEnforce || (scaled && gate.isBypassed(scaled.cluster))) return {};
  // If this replica lags, or its view of the hub is stale, the cluster may be watched after all.
  if (!ledger.isRecent) return ledger.requireRecent().then(() => validateScale(gate, hub, request));
  requireCurrent(state, hub, ledger.now());
  if (scaled)
    return unchecked(
      entry ? `the cluster ${quote(entry.name)} is not watched` : "the group's cluster is not known",
    );
  throw new Refusal(
    "CLUSTER_NOT_CURRENT",
    `${scaling.group.kind} ${quote(scaling.group.name)} has not been seen yet; try again`,
  );
}

/** Replicas of an externally managed pool only report the cloud's size. Refusing them would stop no node. */
function isOnlyReported({ operation, resource, object }: Request): boolean {
  const manager = new Field(object).at("metadata").at("annotations").at(MANAGED_BY);
  return (
    operation === "UPDATE" &&
    resource.resource === "machinepools" &&
    !manager.missing &&
    manager.text() !== "false"
  );
}

function unchecked(cause: string): Reply {
  return { warnings: [`no quota was checked, because ${cause}`] };
}

function isKnown(view: View, scaling: Scaling): boolean {
  const scaled = scaledBy(view, scaling);
  return scaled !== undefined && view.get(entries, [scaled.cluster])?.sync.state !== "loading";
}

/** Undefined unless the request changes the replicas of a group that has no owner. */
function scalingIn(request: Request): Scaling | undefined {
  const { operation, subResource, namespace, oldObject } = request;
  if (!["CREATE", "UPDATE"].includes(operation) || !["", "scale"].includes(subResource)) return undefined;
  const kind = SCALED.get(request.resource.resource) as GroupKind;
  const project = (json: JsonObject) =>
    subResource === "" ? { ...projectGroup(kind, json), namespace } : undefined;
  // A Scale object omits `spec.replicas` when it is zero.
  const replicasOf = (json: JsonObject) =>
    project(json)?.replicas ?? countOf(new Field(json).at("spec").at("replicas"));

  const [object, replicas] = [project(objectOf(request)), replicasOf(objectOf(request))];
  const from = oldObject ? replicasOf(oldObject) : 0;
  if (replicas === from || object?.owners.MachineDeployment) return undefined;
  return {
    group: { kind, namespace, name: object?.name || request.name },
    object,
    replicas,
    from,
    base: new Field(oldObject).at("metadata").at("resourceVersion").text(),
    autoscaler: authorOf(request),
  };
}
