// How `quorate doctor` proves that a webhook is called. An admitted dry run proves nothing, since a broken webhook
// admits too under failurePolicy Ignore. So the webhook that a dry run names in this annotation refuses it.
import { Field } from "../../kube/fields.js";
import type { Target } from "./paths.js";
import type { Reply, Request } from "./review.js";

export const PROBE_ANNOTATION = "quorate.dev/doctor";

/** Undefined unless it is such a dry run. Our other webhooks let it by, even under a quota that is full. */
export function replyToProbe({ dryRun, object }: Request, { webhook, cluster }: Target): Reply | undefined {
  const probed = dryRun && new Field(object).at("metadata").at("annotations").at(PROBE_ANNOTATION).text();
  if (!probed) return undefined;
  return probed === webhook ? { refusal: probeAnswer(cluster) } : {};
}

function probeAnswer(cluster: string): string {
  return `the dry run reached Quorate as cluster ${cluster}`;
}

/** The cluster that the webhook took the caller for, if this is its answer. */
export function clusterInAnswer(message: string): string | undefined {
  return new RegExp(probeAnswer("(\\S+)")).exec(message)?.[1];
}
