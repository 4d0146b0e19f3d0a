// The webhooks in this process, called as an API server calls them.
import { randomUUID } from "node:crypto";
import { narrowClaim, validateClaim } from "../../src/adapters/admission/claims.js";
import { Gate } from "../../src/adapters/admission/gate.js";
import { validateQuota } from "../../src/adapters/admission/quotas.js";
import { parseReview } from "../../src/adapters/admission/review.js";
import { validateScale } from "../../src/adapters/admission/scale.js";
import { parseQuantity } from "../../src/model/quantity.js";
import { setCatalogue } from "../../src/quota/counting/catalogue.js";
import { QUIET } from "./cluster.js";

export function aReview(object, request = {}) {
  const { apiVersion, kind, metadata } = object;
  return {
    apiVersion: "admission.k8s.io/v1",
    kind: "AdmissionReview",
    request: {
      uid: randomUUID(),
      operation: request.oldObject ? "UPDATE" : "CREATE",
      resource: { group: apiVersion.split("/")[0], resource: `${kind.toLowerCase()}s` },
      namespace: metadata.namespace,
      name: metadata.name,
      userInfo: { username: "someone" },
      object,
      ...request,
    },
  };
}

/** `types` gives each type's capacity, with its labels under `labels`. */
export function listTypes({ ledger }, types) {
  const typeOf = ([name, { labels = {}, ...amounts }]) => ({
    name,
    labels: new Map(Object.entries(labels)),
    capacity: new Map(
      Object.entries(amounts).map(([resource, amount]) => [resource, parseQuantity(String(amount))]),
    ),
  });
  return ledger.submit(setCatalogue(Object.entries(types).map(typeOf)), "test");
}

export function admissionOf(
  { ledger, maxSurge = 0 },
  { enforce = ["*"], cluster = "local", log = QUIET, meters } = {},
) {
  const gate = new Gate(ledger, enforce, maxSurge, log, meters);
  const asking = (judge) => async (object, request) =>
    judge(gate, cluster, parseReview(JSON.parse(JSON.stringify(aReview(object, request)))));
  const admission = {
    gate,
    narrow: asking(narrowClaim),
    validate: asking(validateClaim),
    quota: asking(validateQuota),
    scale: asking(validateScale),

    /** Through both webhooks, with `between` for those of others. Gives the `claim` to store, or a `refusal`. */
    async claim(object, { between = (same) => same, ...request } = {}) {
      const narrowed = await admission.narrow(object, request);
      if (narrowed.refusal) return narrowed;
      const claim = named(between(patched(object, narrowed.patch)));
      const { refusal, warnings } = await admission.validate(claim, request);
      return { claim: refusal ? undefined : claim, refusal, warnings: [...narrowed.warnings, ...warnings] };
    },
  };
  return admission;
}

export function named(claim, name = claim.metadata.generateName + randomUUID().slice(0, 8)) {
  return { ...claim, metadata: { ...claim.metadata, name, uid: randomUUID() } };
}

export function patched(object, patch = []) {
  const copy = structuredClone(object);
  for (const { path, value } of patch) {
    const keys = path
      .split("/")
      .slice(1)
      .map((key) => key.replace("~1", "/"));
    const parent = keys.slice(0, -1).reduce((each, key) => each[key], copy);
    parent[keys.at(-1) === "-" ? parent.length : keys.at(-1)] = value;
  }
  return copy;
}
