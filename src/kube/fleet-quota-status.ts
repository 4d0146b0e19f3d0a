// The status that we write on a FleetQuota: the condition that a CapacityQuota gets, and the usage.
import type { View } from "../model/records.js";
import { formatResources } from "../model/resources.js";
import { FLEET } from "../quota/counting/quota-ref.js";
import { fleetUsages } from "../quota/counting/usage.js";
import { findQuota } from "../quota/validity/quotas.js";
import { Field, type JsonObject } from "./fields.js";
import { projectFleetQuota } from "./fleet-quota.js";
import { projectStoredQuota, reportOn, type Report, type StoredQuota } from "./quota-status.js";

/** Both are left out while no generation is enforced. */
export interface Figures {
  readonly clusters?: number;
  readonly used?: { readonly resources: Readonly<Record<string, string>> };
}

export interface StoredFleetQuota extends StoredQuota {
  readonly figures: Figures;
}

export function projectStoredFleetQuota(object: JsonObject): StoredFleetQuota {
  const status = new Field(object).at("status");
  const [clusters, used] = [status.at("clusters"), status.at("used")];
  return {
    ...projectStoredQuota(object, projectFleetQuota),
    figures: {
      clusters: clusters.missing ? undefined : clusters.wholeNumber(),
      used: used.missing ? undefined : { resources: Object.fromEntries(used.at("resources").textMap()) },
    },
  };
}

/** What the object's status should say. Undefined while the ledger and the object have different specs. */
export function fleetStatusOf(
  view: View,
  stored: StoredQuota,
): { report: Report; figures: Figures } | undefined {
  const quota = findQuota(view, FLEET, stored.name);
  const report = quota && reportOn(quota, stored);
  if (!report) return undefined;
  const usage = quota.enforced === undefined ? undefined : view.get(fleetUsages, [quota.name]);
  if (!usage) return { report, figures: {} };
  const clusters = Object.values(usage.clusters).reduce((total, count) => total + count);
  return { report, figures: { clusters, used: { resources: formatResources(usage.used) } } };
}
