import { randomUUID } from "node:crypto";
import { annotating, projectClaim, restricting } from "../../kube/karpenter/node-claim.js";
import { admitClaim, mayLimitClaim, type ClaimRuling } from "../../quota/nodeclaims/admit.js";
import type { Gate } from "./gate.js";
import { authorOf, objectOf, type Reply, type Request } from "./review.js";

export async function narrowClaim(gate: Gate, cluster: string, request: Request): Promise<Reply> {
  const { hold, restrictions = [], refusal, warnings } = await ruleOn(gate, cluster, request, true);
  if (hold === undefined) return { refusal, warnings };
  const object = objectOf(request);
  return {
    warnings,
    patch: [...restricting(object, restrictions), ...(request.dryRun ? [] : [annotating(object, hold)])],
  };
}

export function validateClaim(gate: Gate, cluster: string, request: Request): Promise<Reply> {
  return ruleOn(gate, cluster, request, false);
}

async function ruleOn(
  gate: Gate,
  cluster: string,
  request: Request,
  isMutating: boolean,
): Promise<ClaimRuling> {
  // A claim's spec cannot be changed later.
  if (request.operation !== "CREATE") return { warnings: [] };
  const claim = projectClaim(objectOf(request));
  const asked = {
    cluster,
    claim,
    autoscaler: authorOf(request),
    id: `claim-${randomUUID()}`,
    // In shadow mode the mutating webhook has not narrowed the claim, so judge it as if it still could be.
    mayNarrow: isMutating || !gate.enforces(cluster),
    maxSurge: gate.maxSurge,
  };
  return gate.rule(request, {
    cluster,
    mayBeLimited: (view, now) => mayLimitClaim(view, asked, now),
    command: admitClaim(asked),
    provisional: isMutating,
  });
}
