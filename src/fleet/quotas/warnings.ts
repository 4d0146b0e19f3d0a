// What is legal in a FleetQuota's spec, but probably not what its author means.
import { LIMITS } from "../../model/limits.js";
import type { View } from "../../model/records.js";
import { quote } from "../../model/text.js";
import type { Work } from "../../model/work.js";
import { getCluster, HUB, isRead } from "../../quota/clusters/clusters.js";
import type { QuotaSpec } from "../../quota/validity/spec.js";
import { warningsAmong, warningsInAnyCluster } from "../../quota/validity/warnings.js";
import { inventories } from "../inventory/inventories.js";
import { coverageBy } from "./diff.js";
import { rulesBy } from "./rules.js";
import { SEES_ALL, seesAll, type Sees } from "./visibility.js";

/** For a spec that no validator rejects. What depends on the whole fleet is said only to a caller who sees all of it. */
export function* warningsAboutFleetQuota(
  view: View,
  name: string,
  spec: QuotaSpec,
  sees: Sees = SEES_ALL,
): Work<string[]> {
  const rules = rulesBy(name, spec, 0);
  if (!rules || !seesAll(sees) || !isRead(getCluster(view, HUB).sync)) return warningsInAnyCluster(spec);

  const covered = (yield* coverageBy(view, rules, sees)).filter(({ shares }) => shares);
  const read = covered.filter(({ cluster }) => isRead(cluster.sync)).map(({ cluster }) => cluster.id);
  const named = new Set([rules, ...rules.shares].flatMap(({ clusters }) => clusters.inventories));
  const idle = rules.shares.filter((share) => !covered.some(({ shares }) => shares?.includes(share.name)));
  return [
    ...[...named]
      .filter((inventory) => !view.get(inventories, [inventory]))
      .slice(0, LIMITS.warnings)
      .map((inventory) => `there is no inventory ${quote(inventory)}`),
    ...(covered.length === 0
      ? ["it covers no cluster"]
      : idle.map(
          (share) =>
            `the share ${quote(share.name)} is for none of the quota's clusters, so nobody can use its guarantee`,
        )),
    ...(read.length > 0 ? yield* warningsAmong(view, read, spec) : warningsInAnyCluster(spec)),
  ];
}
