// Limits that hold nothing back, because no machine has their resource.
import type { View } from "../model/records.js";
import { quote } from "../model/text.js";
import { quotas } from "../quota/validity/quotas.js";
import type { Finding, Subject } from "./finding.js";

export function aboutUnknownResources(view: View, subject: Subject): Finding[] {
  return view.list(quotas, [subject.cluster.id]).flatMap(({ name, unknownResources = [] }) =>
    unknownResources.map(({ reason, message }): Finding => ({
      reason,
      severity: "warning",
      cluster: subject.name,
      quota: name,
      cause: `In quota ${quote(name)}, ${message}.`,
      remedies: [{ action: "FixQuota", quota: name }],
    })),
  );
}
