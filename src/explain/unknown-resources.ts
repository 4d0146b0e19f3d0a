// Limits that hold nothing back, because no machine has their resource or we do not know their field.
import type { View } from "../model/records.js";
import { quote } from "../model/text.js";
import { idlePartsOf, quotas } from "../quota/validity/quotas.js";
import type { Finding, Subject } from "./finding.js";

export function aboutUnknownResources(view: View, subject: Subject): Finding[] {
  return view.list(quotas, [subject.cluster.id]).flatMap((quota) =>
    idlePartsOf(quota).map(({ reason, message }): Finding => ({
      reason,
      severity: "warning",
      cluster: subject.name,
      quota: quota.name,
      cause: `In quota ${quote(quota.name)}, ${message}.`,
      remedies: [{ action: "FixQuota", quota: quota.name }],
    })),
  );
}
