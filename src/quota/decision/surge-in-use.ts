// How much room the nodes that are being replaced will free.
import { smaller, type Quantity } from "../../model/quantity.js";
import type { View } from "../../model/records.js";
import { maySelect } from "../../model/selector.js";
import { nodes } from "../counting/nodes.js";
import { sameQuota, type QuotaRef } from "../counting/quota-ref.js";
import { limitsOf } from "../counting/usage.js";
import { measureIn } from "../prices/pricing.js";
import type { SurgeRecord } from "./surge-records.js";

export type Replacement = Pick<SurgeRecord, "lender" | "shares">;

/**
 * Surge stands for room that the old node will free. If it has been relabelled out of a quota, or has turned out
 * smaller, it frees that much less.
 */
export function stillStanding(view: View, { cluster, lender, shares }: SurgeRecord): Replacement {
  const old = view.get(nodes, [cluster, lender])?.shape;
  return {
    lender,
    shares: shares.flatMap((share) => {
      const usage = limitsOf(view, cluster, share);
      if (!old || !usage || !maySelect(usage.selector, old)) return [];
      return { ...share, amount: smaller(share.amount, measureIn(view)(old, share.resource)) };
    }),
  };
}

export function surgeOn(
  { usage, resource }: { usage: QuotaRef; resource: string },
  replacements: readonly Replacement[],
): Quantity {
  return replacements
    .flatMap((replacement) => replacement.shares)
    .filter((share) => sameQuota(share, usage) && share.resource === resource)
    .reduce((sum, share) => sum + share.amount, 0n);
}
