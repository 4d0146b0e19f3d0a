// What a backup holds: that which no cluster can give back.
import type { View } from "../../model/records.js";
import { clusters, type ClusterId } from "../clusters/clusters.js";
import { nodes, type PartReference } from "../counting/nodes.js";
import { openByExpiry, type Reservation } from "../reservations/reservations.js";
import { quotas, withoutOutdatedVerdicts, type Quota } from "../validity/quotas.js";
import { FILE_OWNER, validatorsNamed, type Validator } from "../validity/validators.js";
import { earlierMachines } from "./earlier-machines.js";

const MACHINES_IN_AN_ENTRY = 200;

export interface SavedQuota {
  readonly kind: "quota";
  readonly value: Quota;
  /** The validators whose verdicts cannot be worked out again, as they were when they gave them. */
  readonly judges: readonly Validator[];
}

export interface SavedMachines {
  readonly kind: "machines";
  readonly cluster: ClusterId;
  readonly parts: readonly PartReference[];
}

export type Entry =
  | { readonly kind: "validator"; readonly value: Validator }
  | SavedQuota
  | SavedMachines
  | { readonly kind: "reservation"; readonly value: Reservation };

/** In the order in which they must be restored. */
export function* entriesOf(view: View): Iterable<Entry> {
  // Those of `--validators` come back from that file.
  const validators = validatorsNamed(view);
  for (const value of validators) if (value.owner !== FILE_OWNER) yield { kind: "validator", value };

  const judges = new Map(
    validators
      .filter(({ judge }) => judge.kind !== "policy")
      .map((each) => [`${each.name} ${each.scope}`, each]),
  );
  for (const quota of view.scan(quotas, [])) {
    const value = withoutOutdatedVerdicts(view, quota);
    const verdicts = value.generations.flatMap((generation) => generation.verdicts);
    const own = verdicts.flatMap(({ validator, scope }) => judges.get(`${validator} ${scope}`) ?? []);
    yield { kind: "quota", value, judges: [...new Set(own)] };
  }

  for (const { id } of view.scan(clusters, [])) {
    // One that waits for its trim has no nodes on the way, and the expander asks for it again.
    const open = view.list(openByExpiry, [id]).filter(({ trim }) => !trim);
    if (open.length > 0) yield* machinesIn(view, id);
    for (const value of open) yield { kind: "reservation", value };
  }
}

function* machinesIn(view: View, cluster: ClusterId): Iterable<SavedMachines> {
  // After a restore, a cluster that has not been read again has only the earlier machines.
  const all = [
    ...view.list(nodes, [cluster]).flatMap(({ parts }) => parts),
    ...view.list(earlierMachines, [cluster]),
  ];
  for (let start = 0; start < all.length; start += MACHINES_IN_AN_ENTRY) {
    const parts = all.slice(start, start + MACHINES_IN_AN_ENTRY).map(({ kind, name }) => ({ kind, name }));
    yield { kind: "machines", cluster, parts };
  }
}
