import { projectQuota } from "../../kube/capacity-quota.js";
import { equal } from "../../model/equal.js";
import { first } from "../../model/records.js";
import { quote } from "../../model/text.js";
import { clustersByName } from "../../quota/clusters/clusters.js";
import { summaryOf } from "../../quota/validity/spec.js";
import { isTrimQuota } from "../../quota/reservations/trims.js";
import { validatorsOf, validatorsOver } from "../../quota/validity/validators.js";
import { judgeUnstored } from "../../quota/validity/verdicts.js";
import { warningsAbout } from "../../quota/validity/warnings.js";
import { inShadow, type Gate } from "./gate.js";
import { authorOf, objectOf, type Reply, type Request } from "./review.js";

/** It needs only the validators, so it also answers for a cluster that has not been read. */
export function validateQuota(gate: Gate, clusterName: string, request: Request): Reply {
  if (!["CREATE", "UPDATE"].includes(request.operation)) return {};
  const quota = projectQuota(objectOf(request));
  if (isTrimQuota(quota)) return {};
  const { name, spec } = quota;
  const old = request.oldObject ? projectQuota(request.oldObject).spec : undefined;
  if (equal(spec, old)) return {};

  const { state } = gate.ledger;
  const cluster = first(state.scan(clustersByName, [clusterName]));
  const validators = cluster ? validatorsOf(state, cluster) : validatorsOver(state, clusterName);
  const refusal = judgeUnstored(name, spec, validators, gate.ledger.now())
    .verdicts.filter(({ validity }) => validity === "invalid")
    .map(({ validator, message }) => `validator ${quote(validator)} rejects it: ${message}`)
    .join("; ");
  if (refusal !== "" && gate.enforces(clusterName)) return { refusal };

  // Only admission sees the user who made the change. The stored object names just the field manager.
  const change = {
    actor: authorOf(request),
    cluster: clusterName,
    quota: name,
    from: old ? summaryOf(old) : null,
    to: summaryOf(spec),
  };
  if (!request.dryRun) gate.log.info(change, "admitted a change to a quota");
  if (refusal !== "") return { warnings: [inShadow(refusal)] };
  return { warnings: warningsAbout(state, cluster, spec) };
}
