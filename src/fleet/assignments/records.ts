// Assignments as the API shows them: one for each pair that a label asks for or an object names.
import { fields } from "../../model/codec.js";
import { equal } from "../../model/equal.js";
import type { Problem } from "../../model/problem.js";
import {
  first,
  putOrRemove,
  touched,
  type Draft,
  type Index,
  type Table,
  type View,
} from "../../model/records.js";
import { inventoryOf, isClusterName } from "../../model/scope.js";
import { entries, entriesIn, type Entry } from "../inventory/entries.js";
import { hubObject, hubObjects } from "../hub-objects.js";
import { isOfKind, type AssignmentObject, type AssignmentPhase, type HubObject } from "../observed.js";
import { askerIn, obstacleIn, pairOfObject, placeOfObject, type Pair, type Setting } from "./asking.js";

const NOT_MADE: Problem = {
  reason: "NotMade",
  message:
    "it has no ServiceClusterAssignment yet; that takes the CRD, and a service that is set to assign namespaces",
};
const NOT_ASKED: Problem = {
  reason: "NotAsked",
  message: "no label asks for this ServiceClusterAssignment, so it does nothing; delete it",
};
const IN_THE_WAY: Problem = {
  reason: "ObjectInTheWay",
  message: "a ServiceClusterAssignment that was not made for this namespace has its name; delete that",
};
const IDENTITY_CHANGED: Problem = {
  reason: "IdentityChanged",
  message: "its namespace was made in another cluster than this name now leads to",
};

/** If a label requests a whole inventory that has no clusters yet, `cluster` is "inventory/*". */
export interface Assignment extends Pair {
  readonly memberNamespace: string;
  readonly phase: AssignmentPhase;
  readonly problems: readonly Problem[];
}

export const assignments: Table<Assignment> = {
  kind: "assignment",
  codec: fields<Assignment>({}),
  key: ({ namespace, cluster }) => [namespace, cluster],
};

export const assignmentsByCluster: Index<Assignment> = {
  table: assignments,
  keys: ({ cluster }) => [[cluster]],
};

export const assignmentsByInventory: Index<Assignment> = {
  table: assignments,
  keys: ({ cluster }) => [[inventoryOf(cluster)]],
};

/** Hub namespaces, by each scope that their labels request. */
export const askers: Index<HubObject> = {
  table: hubObjects,
  keys: (object) => ("asks" in object ? object.asks.map((scope) => [scope]) : []),
};

export function settingOf(view: View, pair: Pair): Setting {
  return {
    pair,
    namespace: hubObject(view, "Namespace", "", pair.namespace),
    inventory: hubObject(view, "Namespace", "", inventoryOf(pair.cluster)),
    entry: view.get(entries, [pair.cluster]),
  };
}

export function objectOf(view: View, pair: Pair): AssignmentObject | undefined {
  const { namespace, name } = placeOfObject(pair);
  return hubObject(view, "ServiceClusterAssignment", namespace, name);
}

export function deriveAssignments(draft: Draft): void {
  const standing = (entry: Entry | undefined) => entry && [entry.deleting, entry.identity];
  const affected = [
    ...touched(draft, hubObjects).flatMap((object) => pairsOfObject(draft, object)),
    ...draft
      .changes(entries)
      .filter(({ before, after }) => !equal(standing(before), standing(after)))
      .flatMap(({ before, after }) => pairsOfCluster(draft, (after ?? before)?.name ?? "")),
  ];
  for (const { namespace, cluster } of affected)
    putOrRemove(draft, assignments, [namespace, cluster], assignmentOf(draft, { namespace, cluster }));
}

function pairsOfObject(view: View, object: HubObject): Pair[] {
  if (isOfKind(object, "ServiceClusterAssignment"))
    return [pairOfObject(object)].filter(({ cluster }) => isClusterName(cluster));
  if (!isOfKind(object, "Namespace")) return [];
  const covered = object.asks
    .filter(isWholeInventory)
    .flatMap((scope) => Array.from(entriesIn(view, inventoryOf(scope)), ({ name }) => name));
  return [
    ...[...object.asks, ...covered].map((cluster) => ({ namespace: object.name, cluster })),
    ...view.scan(assignments, [object.name]),
    ...view.scan(assignmentsByInventory, [object.name]),
  ];
}

function pairsOfCluster(view: View, name: string): Pair[] {
  const all = `${inventoryOf(name)}/*`;
  return [
    ...view.scan(assignmentsByCluster, [name]),
    ...[...view.scan(askers, [all])].flatMap((asker) =>
      [name, all].map((cluster) => ({ namespace: asker.name, cluster })),
    ),
  ];
}

function assignmentOf(view: View, pair: Pair): Assignment | undefined {
  const [setting, object] = [settingOf(view, pair), objectOf(view, pair)];
  const [asker, obstacle] = [askerIn(setting), obstacleIn(setting)];
  const pending = (problem: Problem): Assignment => ({
    ...pair,
    memberNamespace: "",
    phase: "pending",
    problems: [problem],
  });
  if (!object) return asker && isShown(view, setting) ? pending(obstacle ?? NOT_MADE) : undefined;

  const { phase, identity, namespace, problem } = object.status;
  const problems = [obstacle ?? problem ?? [], object.problems].flat();
  const reported = { ...pair, memberNamespace: namespace?.name ?? "", phase, problems };
  const isWanted = asker?.uid === object.hubUid && !obstacle;
  if (object.deleting || (object.held && !isWanted)) return { ...reported, phase: "terminating" };
  if (!isWanted) return pending(asker ? (obstacle ?? IN_THE_WAY) : NOT_ASKED);
  const present = setting.entry?.identity;
  return identity && present && identity !== present ? pending(IDENTITY_CHANGED) : reported;
}

/** A label for a whole inventory shows once for each of its clusters, or once in all if there is none. */
function isShown(view: View, { pair: { cluster }, namespace, entry }: Setting): boolean {
  if (isWholeInventory(cluster)) return !first(entriesIn(view, inventoryOf(cluster)));
  return entry !== undefined || (namespace?.asks.includes(cluster) ?? false);
}

function isWholeInventory(scope: string): boolean {
  return scope.endsWith("/*");
}
