import { warningsAboutFleetQuota } from "../../fleet/quotas/warnings.js";
import { projectQuota } from "../../kube/capacity-quota.js";
import { Field } from "../../kube/fields.js";
import { projectFleetQuota } from "../../kube/fleet-quota.js";
import { FLEET_QUOTAS } from "../../kube/resources.js";
import { equal } from "../../model/equal.js";
import { first } from "../../model/records.js";
import { LOCAL } from "../../model/scope.js";
import { quote } from "../../model/text.js";
import { clustersByName } from "../../quota/clusters/clusters.js";
import { FLEET } from "../../quota/counting/quota-ref.js";
import { summaryOf, type QuotaSpec } from "../../quota/validity/spec.js";
import { isTrimQuota } from "../../quota/reservations/trims.js";
import { FLEET_HOME, validatorsOf, validatorsOver } from "../../quota/validity/validators.js";
import { judgeUnstored } from "../../quota/validity/verdicts.js";
import { warningsAbout, warningsOfPrices } from "../../quota/validity/warnings.js";
import { inSlices } from "../../runtime/slices.js";
import { inShadow, type Gate } from "./gate.js";
import { authorOf, objectOf, type Reply, type Request } from "./review.js";

const NOT_ON_THE_HUB = "Quorate reads FleetQuotas only from the hub, so this one limits nothing";

/** It needs only the validators, so it also answers for a cluster that has not been read. */
export async function validateQuota(gate: Gate, clusterName: string, request: Request): Promise<Reply> {
  if (request.operation === "CONNECT") return {};
  const isOfFleet = request.resource.resource === FLEET_QUOTAS.plural;
  const project = isOfFleet ? projectFleetQuota : projectQuota;
  const old = request.oldObject ? project(request.oldObject) : undefined;
  const quota = request.operation === "DELETE" ? old : project(objectOf(request));
  if (!quota || (!isOfFleet && isTrimQuota(quota))) return {};
  const { name, spec } = quota;

  // Only admission sees the user who made the change. The stored object names just the field manager.
  const logChange = (to: QuotaSpec | undefined, message: string) => {
    const about = { actor: authorOf(request), cluster: isOfFleet ? FLEET : clusterName, quota: name };
    const change = { from: old ? summaryOf(old.spec) : null, to: to ? summaryOf(to) : null };
    if (request.dryRun) return;
    gate.log.info({ ...about, ...change }, message);
    const generation = to ? new Field(request.object).at("metadata").at("generation").wholeNumber() : 0;
    gate.meters?.edited({
      cluster: about.cluster,
      quota: name,
      generation,
      user: about.actor,
      time: gate.ledger.now(),
    });
  };
  if (request.operation === "DELETE") logChange(undefined, "admitted the deletion of a quota");
  if (request.operation === "DELETE" || equal(spec, old?.spec)) return {};

  const { state } = gate.ledger;
  const cluster = first(state.scan(clustersByName, [clusterName]));
  if (isOfFleet && !(cluster?.names ?? [clusterName]).includes(LOCAL)) return { warnings: [NOT_ON_THE_HUB] };
  const home = isOfFleet ? FLEET_HOME : cluster;
  const validators = home ? validatorsOf(state, home) : validatorsOver(state, clusterName);
  const { verdicts } = await inSlices(clusterName, () =>
    judgeUnstored(name, spec, validators, gate.ledger.now()),
  );
  const refusal = verdicts
    .filter(({ validity }) => validity === "invalid")
    .map(({ validator, message }) => `validator ${quote(validator)} rejects it: ${message}`)
    .join("; ");
  if (refusal !== "" && gate.enforces(clusterName)) return { refusal };

  logChange(spec, "admitted a change to a quota");
  if (refusal !== "") return { warnings: [inShadow(refusal)] };
  return {
    warnings: [
      ...warningsOfPrices(state, spec).map((warning) => `${warning}; serve with --prices FILE`),
      ...(await inSlices(clusterName, () =>
        isOfFleet ? warningsAboutFleetQuota(state, name, spec) : warningsAbout(state, cluster, spec),
      )),
    ],
  };
}
