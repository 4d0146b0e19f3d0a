// Stores the instance types that the operator lists with `--instance-types`.
import type { Command } from "../../model/records.js";
import { clusters } from "../clusters/clusters.js";
import { CATALOGUE, instanceTypes, type InstanceType } from "./instance-types.js";
import { putNode } from "./machines.js";
import { unsizedNodes } from "./nodes.js";

/** Replaces the whole catalogue, and recounts the machines whose size comes from their instance type. */
export function setCatalogue(types: readonly InstanceType[]): Command<void> {
  return (draft, now) => {
    const names = new Set(types.map(({ name }) => name));
    for (const type of draft.scan(instanceTypes, [CATALOGUE]))
      if (!names.has(type.name)) draft.remove(instanceTypes, type);
    for (const { name, capacity, labels } of types)
      draft.put(instanceTypes, { cluster: CATALOGUE, name, capacity, labels });
    if (draft.changes(instanceTypes).length === 0) return;
    for (const { id } of draft.scan(clusters, []))
      for (const node of draft.scan(unsizedNodes, [id])) putNode(draft, node, now);
  };
}
