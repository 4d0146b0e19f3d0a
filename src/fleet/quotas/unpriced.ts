// The problems that either kind of quota has for want of a price.
import { HOURLY_COST } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import type { View } from "../../model/records.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { coveragesByQuota, fleetUsages, usages } from "../../quota/counting/usage.js";
import { problemsOfPrices } from "../../quota/prices/problems.js";
import type { Quota } from "../../quota/validity/quotas.js";
import { nameSeen, type Sees } from "./visibility.js";

/** They name instance types, so a FleetQuota's are only about the clusters that the caller `sees`. */
export function problemsOfCost(view: View, { cluster, name, enforced }: Quota, sees: Sees): Problem[] {
  const usage = cluster === FLEET ? view.get(fleetUsages, [name]) : view.get(usages, [cluster, name]);
  if (enforced === undefined || !usage?.limits.has(HOURLY_COST)) return [];
  if (cluster !== FLEET) return problemsOfPrices(view, usage, [cluster]);
  const covered = view.list(coveragesByQuota, [name]).map((coverage) => coverage.cluster);
  return problemsOfPrices(
    view,
    usage,
    covered.filter((each) => nameSeen(view, each, sees) !== undefined),
  );
}
