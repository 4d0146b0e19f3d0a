// An API server refuses a mistyped object. Here it would be skipped as some other kind, and a quota would
// vanish in silence, so whatever is nearly one of ours is an error.
import { distance } from "fastest-levenshtein";
import type { HubObject } from "../../fleet/observed.js";
import { CLUSTER_API, projectTemplate } from "../../kube/cluster-api.js";
import {
  CAPACITY_QUOTAS,
  FLEET_QUOTAS,
  HUB_RESOURCES,
  isTemplate,
  RESOURCES,
  type Resource,
} from "../../kube/resources.js";
import { isDnsSubdomain } from "../../model/names.js";
import { quote } from "../../model/text.js";
import type { Observed } from "../../quota/observed.js";

type AnyResource = Resource<Observed | HubObject>;

export interface TypeMeta {
  readonly apiVersion: string;
  readonly kind: string;
}

export type Recognised =
  | { readonly as: "object"; readonly project: AnyResource["project"] }
  | { readonly as: "list"; readonly of?: TypeMeta }
  | { readonly as: "other" }
  | { readonly as: "mistake"; readonly complaint: string };

const ALL: readonly AnyResource[] = [...RESOURCES, FLEET_QUOTAS, ...HUB_RESOURCES];
const QUOTA_GROUPS = [CAPACITY_QUOTAS.group, FLEET_QUOTAS.group];
const MOST_TYPOS = 2;
/** Two letters from Cluster API's group, and still used by other machine controllers. */
const OLD_CLUSTER_API = "cluster.k8s.io";

export function recognise({ apiVersion, kind }: TypeMeta): Recognised {
  if (kind === "List") return { as: "list" };
  if (fold(kind) === "list") return misspelt(kind, "List");

  const itemKind = kind.replace(/list\s*$/i, "");
  const isList = itemKind !== kind;
  const list = { as: "list", of: { apiVersion, kind: itemKind } } as const;
  const group = apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
  if (isTemplate(group, itemKind)) return isList ? list : { as: "object", project: projectTemplate };

  const resource = ALL.find((each) => isMeant(each, group, itemKind));
  if (!resource) return { as: "other" };

  const rightKind = isList ? `${resource.kind}List` : resource.kind;
  if (kind !== rightKind) return misspelt(kind, rightKind);

  const known = resource.versions.map((version) =>
    resource.group ? `${resource.group}/${version}` : version,
  );
  if (!known.includes(apiVersion)) {
    const fault = apiVersion ? `the unknown apiVersion ${quote(apiVersion)}` : "no apiVersion";
    return { as: "mistake", complaint: `this ${kind} has ${fault}; use ${known.map(quote).join(" or ")}` };
  }
  return isList ? list : { as: "object", project: resource.projectWritten ?? resource.project };
}

function misspelt(kind: string, right: string): Recognised {
  return { as: "mistake", complaint: `the kind ${quote(kind)} is not known; use "${right}"` };
}

function isMeant(resource: AnyResource, group: string, kind: string): boolean {
  if (fold(kind) === fold(resource.kind)) return !isForeign(group, resource.group);
  // Pod is the one real kind that is this close to one of ours in the same group.
  return group === resource.group && kind !== "Pod" && isClose(kind, resource.kind);
}

/** Whether the group is plausibly someone else's, like that of Longhorn's Node. A custom group has a dot. */
function isForeign(group: string, ours: string): boolean {
  if (!isDnsSubdomain(group) || !group.includes(".")) return false;
  // One kind of quota is often made from the other by changing only its kind.
  if (QUOTA_GROUPS.includes(group) && QUOTA_GROUPS.includes(ours)) return false;
  // Many projects have a group that starts with "cluster".
  if (ours === CLUSTER_API) return group === OLD_CLUSTER_API || !isClose(group, ours);
  return !isClose(group, ours) && group.split(".")[0] !== ours.split(".")[0];
}

function isClose(written: string, right: string): boolean {
  return distance(fold(written), fold(right)) <= MOST_TYPOS;
}

/** Without the differences that are hard to see: case, spaces and full-width letters. */
function fold(text: string): string {
  return text.normalize("NFKC").trim().toLowerCase();
}
