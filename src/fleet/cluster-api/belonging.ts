// Works out which cluster a Machine or a group belongs to. If several are possible, it reports a problem.
import type { Problem } from "../../model/problem.js";
import { first, type View } from "../../model/records.js";
import { quote } from "../../model/text.js";
import type { ClusterId } from "../../quota/clusters/clusters.js";
import { entries, entriesByInventory, entryCounts, type Entry } from "../inventory/entries.js";
import { hubObject } from "../hub-objects.js";
import { GROUP_KINDS, type Owned } from "../observed.js";

export interface Belonging {
  /** Its cluster's name; empty if that cannot be told. */
  readonly cluster: string;
  /** The cluster whose quotas it counts against. Undefined until we know which real cluster the name leads to. */
  readonly countsIn?: ClusterId;
  readonly problems: readonly Problem[];
}

export function belongingOf(view: View, object: Owned): Belonging {
  const found = entryOf(view, object);
  if ("reason" in found) return { cluster: "", problems: [found, ...object.problems] };
  return {
    cluster: found.name,
    countsIn: found.identity ? found.cluster : undefined,
    problems: object.problems,
  };
}

function entryOf(view: View, object: Owned): Entry | Problem {
  const { namespace } = object;
  const name = clusterNamedBy(view, object);
  if (name === "" && (first(view.counts(entryCounts, [namespace]))?.count ?? 0) > 1) {
    const message = `it names no cluster, and namespace ${quote(namespace)} has several; set spec.clusterName`;
    return { reason: "ClusterAmbiguous", message };
  }
  const entry =
    name === ""
      ? first(view.scan(entriesByInventory, [namespace]))
      : view.get(entries, [`${namespace}/${name}`]);
  return (
    entry ?? {
      reason: "ClusterNotFound",
      message: `namespace ${quote(namespace)} has no cluster${name && ` ${quote(name)}`}`,
    }
  );
}

/** The cluster that the object or one of its owners names. This ends, as owners go only Machine, set, deployment. */
export function clusterNamedBy(view: View, { clusterName, namespace, owners }: Owned): string {
  if (clusterName !== "") return clusterName;
  const groups = GROUP_KINDS.flatMap((kind) => hubObject(view, kind, namespace, owners[kind]) ?? []);
  return groups.map((group) => clusterNamedBy(view, group)).find(Boolean) ?? "";
}
