// Finds one cluster's objects in a namespace, by the same rules as the service.
import { belongingOf, clusterNamedBy } from "../../fleet/cluster-api/belonging.js";
import { entries, type Entry } from "../../fleet/inventory/entries.js";
import { observeHub } from "../../fleet/hub-objects.js";
import { GROUP_KINDS, type HubKind, type HubObject, type Owned } from "../../fleet/observed.js";
import { fleetSchema } from "../../fleet/schema.js";
import { deriveFleet } from "../../fleet/derive.js";
import { Field } from "../../kube/fields.js";
import { HUB_RESOURCES, type Resource } from "../../kube/resources.js";
import { firstCursor } from "../../ledger/cursor.js";
import { State } from "../../ledger/state.js";
import type { View } from "../../model/records.js";
import { quote } from "../../model/text.js";
import { discoverWithRetries, fullName } from "../../apiserver/discovery.js";
import { list } from "../../apiserver/list-watch.js";
import { TIMINGS } from "../../apiserver/timings.js";
import { reasonOf, type Hub } from "./hub.js";
import type { Target } from "./target.js";

/** In the order of deletion: owners first, or a MachineSet would replace the Machines that we delete. */
const PART_KINDS: readonly HubKind[] = [...GROUP_KINDS, "Machine"];

export interface Found<O = HubObject> {
  readonly object: O;
  /** All of it, as it was listed. */
  readonly root: Field;
  readonly uid: string;
  readonly path: string;
}

/** A machine group or a Machine. */
export type Part = Found<HubObject & Owned>;

export interface Survey {
  /** Missing when it has neither a Cluster nor a ClusterProfile. */
  readonly entry: Entry | undefined;
  readonly cluster: Found | undefined;
  readonly profile: Found | undefined;
  /** Its own, owners first. */
  readonly parts: readonly Part[];
  /** Those that name no cluster, in a namespace that has several. */
  readonly ambiguous: readonly Part[];
}

/**
 * Fails unless every list is complete, since half a picture could give an object to the wrong cluster.
 * `deleted` is a Cluster that is to count as still there, for the objects that were its own by default.
 */
export async function survey(
  hub: Hub,
  { namespace, name, fullName: id }: Target,
  deleted?: Found,
): Promise<Survey> {
  const resources = HUB_RESOURCES.filter(({ kind }) => kind !== "Namespace");
  const found = (await Promise.all(resources.map((each) => listIn(hub, each, namespace)))).flat();
  const view = viewOf(deleted ? [deleted, ...found] : found);
  const ofKind = (kind: HubKind) => found.filter(({ object }) => object.kind === kind);
  const named = (kind: HubKind) => ofKind(kind).find(({ object }) => object.name === name);

  const all = PART_KINDS.flatMap(ofKind) as Part[];
  // An object that names the cluster still belongs to it once the Cluster is gone, so `delete` can be rerun.
  const isOurs = ({ object }: Part) =>
    clusterNamedBy(view, object) === name || belongingOf(view, object).cluster === id;
  return {
    entry: view.get(entries, [id]),
    cluster: named("Cluster"),
    profile: named("ClusterProfile"),
    parts: all.filter(isOurs),
    ambiguous: all.filter(({ object }) =>
      belongingOf(view, object).problems.some(({ reason }) => reason === "ClusterAmbiguous"),
    ),
  };
}

async function listIn(
  { client, signal, title }: Hub,
  resource: Resource<HubObject>,
  namespace: string,
): Promise<Found[]> {
  try {
    const everywhere = await discoverWithRetries(client, resource, TIMINGS.absence, signal);
    if (everywhere === undefined) return [];
    const path = everywhere.replace(/[^/]+$/, `namespaces/${namespace}/${resource.plural}`);
    const { items } = await list(client, { path }, (json) => {
      const [object, root] = [resource.project(json), new Field(json)];
      return { object, root, uid: root.at("metadata").at("uid").text(), path: `${path}/${object.name}` };
    });
    return items;
  } catch (cause) {
    throw new Error(
      `${title}: cannot list ${fullName(resource)} in ${quote(namespace)}: ${reasonOf(cause)}`,
      { cause },
    );
  }
}

/** The ledger as it would be if the service had seen only these. */
function viewOf(found: readonly Found[]): View {
  const now = Date.now();
  const draft = State.empty(fleetSchema, firstCursor()).draft();
  observeHub(found.map(({ object }) => object))(draft, now);
  deriveFleet(draft, now);
  return draft;
}

export function noSuchCluster({ title }: Hub, { namespace, name }: Target): Error {
  return new Error(`${title}: there is no cluster ${quote(name)} in the namespace ${quote(namespace)}`);
}
