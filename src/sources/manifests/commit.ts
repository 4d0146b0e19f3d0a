import { HUB_RESOURCES } from "../../kube/resources.js";
import type { Problem } from "../../model/problem.js";
import { LOCAL } from "../../model/scope.js";
import { printable } from "../../model/text.js";
import { HUB, type ClusterId } from "../../quota/clusters/clusters.js";
import { KINDS, type Observed } from "../../quota/observed.js";
import type { FleetMirror } from "../fleet-mirror.js";
import type { Placed } from "./layout.js";
import { isOfHub, type Manifest } from "./objects.js";

const HUB_KINDS = [...HUB_RESOURCES.map(({ kind }) => kind), "Template", "ArgoCluster"] as const;

export interface Served {
  /** The cluster that each folder has turned out to be, "local" first. */
  readonly clusters: ReadonlyMap<string, ClusterId>;
  readonly problems: readonly Problem[];
}

/** Makes the ledger's fleet equal to that of the files. `folders` are the members that have any file. */
export async function commitFiles(
  mirror: FleetMirror,
  folders: ReadonlySet<string>,
  manifests: readonly Placed[],
): Promise<Served> {
  const contents = new Map([LOCAL, ...folders].map((name) => [name, [] as Manifest["object"][]]));
  for (const { member, object } of manifests) contents.get(member)?.push(object);

  // Namespaces come first, since one of them says which cluster the hub is. Other removals come last.
  const hubObjects = contents.get(LOCAL)?.filter(isOfHub) ?? [];
  await mirror.replace(["Namespace"], hubObjects);
  await mirror.watchMembers(folders);

  const clusters = new Map<string, ClusterId>();
  const problems: Problem[] = [];
  const listed = new Set(
    hubObjects.flatMap((each) => ("health" in each ? `${each.namespace}/${each.name}` : [])),
  );
  const objectsOf = new Map<ClusterId, Map<string, Observed>>();
  for (const [name, objects] of contents) {
    const id =
      name === LOCAL ? HUB : listed.has(name) && (await mirror.reached(name, identityIn(name, objects)));
    if (!id) {
      problems.push(unlisted(name));
      continue;
    }
    clusters.set(name, id);
    // Folders of one cluster add up, and the first has the last word on an object that several have.
    const own = objects.flatMap((each) =>
      isOfHub(each) ? [] : [[`${each.kind}/${each.name}`, each] as const],
    );
    objectsOf.set(id, new Map([...own, ...(objectsOf.get(id) ?? [])]));
  }

  for (const [id, objects] of objectsOf)
    await mirror.cluster(id).replace(id === HUB ? [...KINDS, "FleetQuota"] : KINDS, [...objects.values()]);
  await mirror.replace(HUB_KINDS, hubObjects);
  return { clusters, problems };
}

/** A folder that does not say which cluster it is, is a cluster of its own. */
function identityIn(member: string, objects: readonly Manifest["object"][]): string {
  const uids = objects.map((each) =>
    each.kind === "Namespace" && each.name === "kube-system" ? each.uid : "",
  );
  return uids.find(Boolean) ?? `members/${member}`;
}

function unlisted(member: string): Problem {
  const message = `members/${member}/ is left out, since no ClusterProfile or Cluster has that namespace and name`;
  return { reason: "MemberNotListed", message: printable(message) };
}
