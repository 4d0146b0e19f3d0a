// Says that a cluster's limits are not enforced for the time being.
import type { View } from "../model/records.js";
import { isClusterName } from "../model/scope.js";
import { quote } from "../model/text.js";
import { formatAge } from "../model/wording.js";
import { bypassesOver, type Bypass } from "../quota/bypass/bypasses.js";
import type { Circumstances, Finding, Subject } from "./finding.js";

/** One finding for each bypass, however many of these clusters it covers. */
export function aboutBypasses(
  view: View,
  subjects: Iterable<Subject>,
  { now, sees }: Circumstances,
): Finding[] {
  const found = new Map<Bypass, string>();
  for (const { name, cluster } of subjects)
    for (const bypass of bypassesOver(view, cluster.names, now))
      if (!found.has(bypass)) found.set(bypass, name);

  return Array.from(found, ([{ scope, reason, actor, startTime, endTime }, name]): Finding => {
    // It may have been started under a name that the cluster has in another tenant's inventory.
    const isSeen = sees(scope);
    const isWide = isSeen && !isClusterName(scope);
    const where = !isWide ? `cluster ${quote(name)}` : scope === "*" ? "every cluster" : quote(scope);
    return {
      reason: "Bypassed",
      severity: "warning",
      cluster: isWide ? "" : name,
      cause: `Enforcement is bypassed in ${where} for another ${formatAge(endTime - now)}, so limits can be passed.`,
      details: isSeen
        ? [`${quote(actor)} started it ${formatAge(now - startTime)} ago: ${quote(reason)}`]
        : [],
      remedies: isSeen ? [{ action: "EndBypass", scope }] : [],
    };
  });
}
