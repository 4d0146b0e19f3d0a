// Cost limits that lack a price: for some of their nodes, or for all.
import { problemsOfCost } from "../fleet/quotas/unpriced.js";
import type { View } from "../model/records.js";
import { quote } from "../model/text.js";
import { FLEET, refOf } from "../quota/counting/quota-ref.js";
import type { Quota } from "../quota/validity/quotas.js";
import { aboutProblem } from "./clusters.js";
import type { Circumstances, Finding } from "./finding.js";

export function aboutUnpriced(view: View, cluster: string, quota: Quota, { sees }: Circumstances): Finding[] {
  const ref = refOf({ quota: quota.name, fleet: quota.cluster === FLEET });
  return problemsOfCost(view, quota, sees).map((problem) => ({
    ...aboutProblem(cluster, problem),
    ...ref,
    cause: `In ${ref.fleet ? "fleet quota" : "quota"} ${quote(quota.name)}, ${problem.message}.`,
  }));
}
