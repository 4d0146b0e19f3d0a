// The generation of a FleetQuota that decisions go by.
import { HOURLY_COST } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import type { Draft, View } from "../../model/records.js";
import type { Resources } from "../../model/resources.js";
import type { Selector } from "../../model/selector.js";
import { quote } from "../../model/text.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { fleetUsages } from "../../quota/counting/usage.js";
import { priceLists } from "../../quota/prices/price-list.js";
import type { Fleet } from "../../quota/validity/fleet-spec.js";
import {
  enforcedOf,
  findQuota,
  latestOf,
  quotas,
  sameGeneration,
  whyNotValid,
  type Quota,
} from "../../quota/validity/quotas.js";
import { parseSpec, type QuotaSpec } from "../../quota/validity/spec.js";
import { combine, type Generation } from "../../quota/validity/verdicts.js";

export interface FleetRules extends Fleet {
  readonly quota: string;
  readonly generation: number;
  readonly selector: Selector;
  readonly limits: Resources;
  /** Set if the generation is not enforced, but may have been before this ledger began. */
  readonly pending?: Problem;
}

function decidingGeneration(quota: Quota): Generation | undefined {
  const isUnsettled = quota.inherited && combine(latestOf(quota).verdicts) === "pending";
  return enforcedOf(quota) ?? (isUnsettled ? latestOf(quota) : undefined);
}

/** Undefined if the quota limits nothing. */
export function rulesOf(view: View, name: string): FleetRules | undefined {
  const quota = findQuota(view, FLEET, name);
  const generation = quota && decidingGeneration(quota);
  const rules = generation && rulesBy(name, generation.spec, generation.number);
  if (!rules || quota.enforced !== undefined) return rules;
  const message = `fleet quota ${quote(name)} may limit these nodes, but ${whyNotValid(generation)}; start that validator or remove it`;
  return { ...rules, pending: { reason: "QuotaPending", message } };
}

export function rulesBy(quota: string, spec: QuotaSpec, generation: number): FleetRules | undefined {
  const { selector, limits, fleet } = parseSpec(spec);
  return fleet && { ...fleet, quota, generation, selector, limits };
}

/** The FleetQuotas that this commit has given other rules or prices. */
export function changedFleetQuotas(draft: Draft): Set<string> {
  const deciding = (quota: Quota | undefined) => quota && decidingGeneration(quota);
  const changed = draft
    .changes(quotas)
    .filter(
      ({ before, after }) =>
        (after ?? before)?.cluster === FLEET && !sameGeneration(deciding(before), deciding(after)),
    );
  const repriced = draft.changes(priceLists).length > 0 ? draft.list(fleetUsages, []) : [];
  return new Set([
    ...changed.flatMap(({ before, after }) => (after ?? before)?.name ?? []),
    ...repriced.flatMap(({ quota, limits }) => (limits.has(HOURLY_COST) ? quota : [])),
  ]);
}
