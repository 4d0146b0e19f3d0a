import { CLUSTER_ANNOTATION, placements, type ArgoState } from "../../fleet/eligibility/placement.js";
import type { ApplicationSetService } from "../../gen/quorate/v1/argocd_pb.js";
import type { ListEligibleClustersRequest } from "../../gen/quorate/v1/inventory_pb.js";
import type { Ledger } from "../../ledger/ledger.js";
import { invalid, Refusal } from "../../model/refusal.js";
import { quote } from "../../model/text.js";
import { inSlices } from "../../runtime/slices.js";
import type { Handlers } from "../handler.js";
import { parseQuery } from "../wire/eligibility.js";
import { parseNotNegative, parseText, required } from "../wire/fields.js";

/** Its Applications say which clusters are in use, so that a lost ledger removes none. */
export interface ArgoCd {
  readonly namespace: string;
  /** As of some moment after the call. Fails only with a Refusal. */
  read(): Promise<ArgoState>;
}

export function applicationSetService(
  ledger: Ledger,
  argoCd?: ArgoCd,
): Handlers<typeof ApplicationSetService> {
  return {
    async getParams({ applicationSetName, input }, { caller }) {
      const set = parseText("applicationSetName", required("applicationSetName", applicationSetName));
      const asked = required("input.parameters", input?.parameters);
      const query = parseQuery(asked);
      const limit = parseNotNegative("limit", asked.limit) || Infinity;
      const argo = await argoFor(asked, argoCd).read();

      const current = new Set(clustersOf(set, argo));
      const [state, now] = [ledger.state, ledger.now()];
      const placed = await inSlices(caller.identity, () =>
        placements(
          state,
          { ...query, expression: query.expression?.afresh(), current, limit },
          (name) => argo.clusters.has(name),
          now,
        ),
      );
      const parameters = placed.map(({ name: cluster, labels }) => ({
        cluster,
        secretName: cluster.slice(cluster.indexOf("/") + 1),
        ...argo.clusters.get(cluster),
        labels: Object.fromEntries(labels),
      }));
      return { output: { parameters } };
    },
  };
}

function argoFor(
  { inventory, current, explain, atLeast }: ListEligibleClustersRequest,
  argoCd?: ArgoCd,
): ArgoCd {
  if (!argoCd) throw invalid("inventory", "none is Argo CD's; serve with --argocd-namespace");
  if (inventory !== argoCd.namespace)
    throw invalid("inventory", `must be ${quote(argoCd.namespace)}, Argo CD's namespace`);
  if (current.length > 0 || explain || atLeast !== "")
    throw invalid(
      "input.parameters",
      "current, explain and atLeast mean nothing to a generator; leave them out",
    );
  return argoCd;
}

/** Leaves out those that Argo CD no longer has. */
function clustersOf(set: string, { applications, clusters }: ArgoState): string[] {
  const owned = applications.get(set);
  if (!owned)
    throw invalid(
      "applicationSetName",
      `there is no ApplicationSet ${quote(set)} in Argo CD's own namespace`,
    );
  const unmarked = owned.find(({ cluster }) => cluster === "");
  if (!unmarked) return owned.map(({ cluster }) => cluster).filter((name) => clusters.has(name));
  throw new Refusal(
    "INVALID_FIELD",
    `the Application ${quote(unmarked.name)} does not say which cluster it is in; annotate it and the set's template with ${CLUSTER_ANNOTATION}`,
  );
}
