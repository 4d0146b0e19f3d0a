// Stores the instance types that the operator lists with `--instance-types`.
import type { Command } from "../../model/records.js";
import { CATALOGUE, instanceTypes, type InstanceType } from "./instance-types.js";

/** Replaces the whole catalogue. `deriveTypes` then recounts the machines and slots of the types that changed. */
export function setCatalogue(types: readonly InstanceType[]): Command<void> {
  return (draft) => {
    const names = new Set(types.map(({ name }) => name));
    for (const type of draft.scan(instanceTypes, [CATALOGUE]))
      if (!names.has(type.name)) draft.remove(instanceTypes, type);
    for (const { name, capacity, labels } of types)
      draft.put(instanceTypes, { cluster: CATALOGUE, name, capacity, labels });
  };
}
