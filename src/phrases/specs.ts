// A quota's spec in words.
import type { QuotaSpec } from "../gen/quorate/v1/quota_pb.js";
import { FLEET } from "../quota/counting/quota-ref.js";
import { amounts, clustersOf, selectorOf } from "./words.js";

/** A line for each thing that can be edited by itself. `cluster` is where the quota is. */
export function specLines(spec: QuotaSpec | undefined, cluster: string, currency?: string): string[] {
  const limits = `limits ${amounts(spec?.limits?.resources ?? {}, currency) || "nothing"} for ${selectorOf(spec)}`;
  if (!spec || cluster !== FLEET) return [limits];
  return [
    limits,
    `covers ${clustersOf(spec)}`,
    ...spec.shares.map((share) => {
      const guaranteed = amounts(share.guaranteed?.resources ?? {}, currency) || "nothing";
      return `guarantees ${guaranteed} to "${share.name}": ${selectorOf(share)} in ${clustersOf(share)}`;
    }),
    ...(spec.requireCurrent ? ["requires the hub and its clusters to be current"] : []),
    ...(spec.redacted ? ["(its choice of clusters and nodes has parts that you may not see)"] : []),
  ];
}

export interface Edit {
  readonly removed: readonly string[];
  readonly added: readonly string[];
}

/** How the lines of two specs differ. */
export function editBetween(before: readonly string[], after: readonly string[]): Edit {
  // The order of shares matters too, and is in no one line.
  const isReordered =
    before.filter((line) => after.includes(line)).join() !==
    after.filter((line) => before.includes(line)).join();
  if (isReordered) return { removed: before, added: after };
  return {
    removed: before.filter((line) => !after.includes(line)),
    added: after.filter((line) => !before.includes(line)),
  };
}
