// Edits of quotas that are not in force, because a validator rejects them or has not answered.
import type { View } from "../model/records.js";
import { formatSelector } from "../model/selector-text.js";
import { quote } from "../model/text.js";
import { formatAge, formatRounded } from "../model/wording.js";
import { FLEET, refOf } from "../quota/counting/quota-ref.js";
import { pricingIn } from "../quota/prices/pricing.js";
import { enforcedOf, latestOf, quotas, type Quota } from "../quota/validity/quotas.js";
import { parseSpec } from "../quota/validity/spec.js";
import { FILE_OWNER, validators } from "../quota/validity/validators.js";
import { combine, type Generation } from "../quota/validity/verdicts.js";
import type { Circumstances, Finding, Remedy, Subject } from "./finding.js";

export function aboutVerdicts(view: View, subject: Subject, circumstances: Circumstances): Finding[] {
  return view
    .list(quotas, [subject.cluster.id])
    .filter((quota) => combine(latestOf(quota).verdicts) !== "valid")
    .map((quota) => aboutVerdict(view, subject.name, quota, latestOf(quota), circumstances));
}

/** For a generation that is rejected or pending. */
export function aboutVerdict(
  view: View,
  cluster: string,
  quota: Quota,
  { number, changedBy, verdicts: all }: Generation,
  { now, sees }: Circumstances,
): Finding {
  const isRejected = combine(all) === "invalid";
  const verdicts = all.filter(({ validity }) => validity === combine(all));
  const names = verdicts.map(({ validator }) => validator);
  const removals = verdicts.flatMap(({ validator: name, scope }): Remedy[] => {
    const validator = view.get(validators, [name, scope]);
    if (!validator || !sees(scope)) return [];
    const action = isRejected ? "ChangeValidator" : "RemoveValidator";
    return [{ action, name, scope, isFromFile: validator.owner === FILE_OWNER }];
  });
  const ref = refOf({ quota: quota.name, fleet: quota.cluster === FLEET });
  const edit = `Generation ${number} of ${ref.fleet ? "fleet quota" : "quota"} ${quote(quota.name)}${changedBy && `, from ${changedBy},`}`;
  return {
    reason: isRejected ? "EditRejected" : "EditPending",
    severity: "warning",
    cluster,
    ...ref,
    cause: `${edit} ${isRejected ? "is rejected by" : "waits for"} ${names.map(quote).join(" and ")}.`,
    details: [
      ...verdicts.map(({ validator, message, reason, time }) =>
        isRejected
          ? `${validator}: ${message || reason || "gave no reason"}`
          : `${validator}: ${message}, for ${formatAge(now - time)}`,
      ),
      meanwhile(view, quota, isRejected),
    ],
    remedies: [
      isRejected ? { action: "FixQuota", ...ref } : { action: "StartValidators", names },
      ...removals,
    ],
  };
}

function meanwhile(view: View, quota: Quota, isRejected: boolean): string {
  const enforced = enforcedOf(quota);
  if (!enforced) {
    return quota.inherited && !isRejected
      ? "No generation is enforced. It was there when the cluster was first read, so asks that it may select are refused."
      : "No generation is enforced, so it limits nothing.";
  }
  const limits = Array.from(
    parseSpec(enforced.spec).limits,
    ([resource, limit]) => `${resource}=${formatRounded(limit, resource, pricingIn(view).list.currency)}`,
  );
  const selector = formatSelector(enforced.spec.selector) || "<all nodes>";
  return `Generation ${enforced.number} stays enforced: ${limits.join() || "no limits"} for ${selector}.`;
}
