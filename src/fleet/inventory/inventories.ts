// An inventory is a namespace of the hub that has clusters in it, or is labelled as part of a ClusterSet.
import { fields } from "../../model/codec.js";
import type { Problem } from "../../model/problem.js";
import { first, putOrRemove, type Draft, type Table } from "../../model/records.js";
import { entryCounts, labelConflict, onlySet, setsOf } from "./entries.js";

export interface Inventory {
  readonly name: string;
  readonly set: string;
  readonly count: number;
  readonly problems: readonly Problem[];
}

export const inventories: Table<Inventory> = {
  kind: "inventory",
  codec: fields<Inventory>({}),
  key: ({ name }) => [name],
};

export function deriveInventory(draft: Draft, name: string): void {
  const sets = setsOf(draft, name);
  const count = first(draft.counts(entryCounts, [name]))?.count ?? 0;
  const inventory = { name, set: onlySet(sets), count, problems: labelConflict(name, sets) };
  putOrRemove(draft, inventories, [name], count > 0 || sets.length > 0 ? inventory : undefined);
}
