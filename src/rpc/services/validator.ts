import { findVisibleQuota } from "../../fleet/quotas/visibility.js";
import { QuotaSchema, Validity } from "../../gen/quorate/v1/quota_pb.js";
import {
  ValidatorSchema,
  type ReportVerdictRequest,
  type ValidatorService,
  type WatchReviewsRequest,
} from "../../gen/quorate/v1/validator_pb.js";
import { formatCursor } from "../../ledger/cursor.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { State } from "../../ledger/state.js";
import { LIMITS } from "../../model/limits.js";
import { invalid } from "../../model/refusal.js";
import { overlap } from "../../model/scope.js";
import { clusters } from "../../quota/clusters/clusters.js";
import { quotas } from "../../quota/validity/quotas.js";
import { registerValidator, rejectedBy, unregisterValidator } from "../../quota/validity/registry.js";
import {
  reportVerdict,
  requireReporter,
  reviewsFor,
  type Report,
  type Reporter,
} from "../../quota/validity/reviews.js";
import { validators } from "../../quota/validity/validators.js";
import { seesOf } from "../access/authorizer.js";
import { HEARTBEAT, type Handlers } from "../handler.js";
import { Page, takeSome } from "../reading.js";
import { parseHomeName, parseNotNegative, parseScope, parseText, required } from "../wire/fields.js";
import { showGeneration, showQuota, showSpec } from "../wire/quotas.js";
import { parseValidator, parseValidatorName, showValidator } from "../wire/validators.js";

const MOST_REJECTED = 500;

export function validatorService(ledger: Ledger): Handlers<typeof ValidatorService> {
  return {
    async registerValidator({ validator, dryRun }, { caller, visibility }) {
      const command = registerValidator(
        parseValidator("validator", required("validator", validator)),
        caller,
      );
      const { answer, state } = dryRun
        ? ledger.preview(command)
        : await ledger.submit(command, caller.identity);
      const sees = seesOf(visibility);
      const rejected = takeSome(
        rejectedBy(state, answer),
        MOST_REJECTED,
        QuotaSchema,
        ({ quota: { cluster, name }, clusterName }) => {
          const quota = sees(clusterName) && findVisibleQuota(state, cluster, name, sees);
          return quota ? showQuota(quota, clusterName, state, sees) : undefined;
        },
      );
      return {
        validator: showValidator(answer),
        rejected: rejected.items,
        cursor: formatCursor((dryRun ? ledger.state : state).cursor),
      };
    },

    async unregisterValidator({ cluster, name }, { caller }) {
      const command = unregisterValidator(
        parseScope("cluster", cluster),
        parseValidatorName("name", name),
        caller,
      );
      const { state } = await ledger.submit(command, caller.identity);
      return { cursor: formatCursor(state.cursor) };
    },

    async listValidators(request, { visibility }) {
      const scope = parseScope("cluster", request.cluster || "*");
      const page = await Page.open(ledger, request, scope);
      const { items, ...rest } = page.fill(validators, [], ValidatorSchema, (validator) =>
        overlap(validator.scope, scope) && visibility.sees(validator.scope)
          ? showValidator(validator)
          : undefined,
      );
      return { validators: items, ...rest };
    },

    async *watchReviews(request, { caller, signal }) {
      const reporter = parseReporter(request);
      // Through the store, since the registration may just have gone to another replica.
      await ledger.submit((view) => requireReporter(view, reporter, caller), caller.identity);

      let sent = new Set<string>();
      let heartbeatTime = 0;
      while (!signal.aborted) {
        const seen = ledger.state;
        requireReporter(seen, reporter, caller);
        const waiting = new Set<string>();
        for (const { clusterName, quota, generation, awaitedSince } of reviewsFor(seen, reporter)) {
          const key = JSON.stringify([clusterName, ...quotas.key(quota), generation.number, awaitedSince]);
          waiting.add(key);
          if (sent.has(key)) continue;
          const subject = { quota: quota.name, uid: quota.uid, generation: BigInt(generation.number) };
          yield { review: { cluster: clusterName, ...subject, spec: showSpec(generation.spec) } };
        }
        sent = waiting;

        if (performance.now() >= heartbeatTime) {
          yield {};
          heartbeatTime = performance.now() + HEARTBEAT;
        }
        const changed = (state: State) =>
          [quotas, validators, clusters].some((table) => state.differsFrom(seen, table));
        await ledger.until(changed, heartbeatTime - performance.now(), signal);
      }
    },

    async reportVerdict(request, { caller }) {
      parseHomeName(request.cluster);
      const command = reportVerdict(parseReporter(request), parseReport(request), caller);
      const { answer, state } = await ledger.submit(command, caller.identity);
      return { generation: showGeneration(answer), cursor: formatCursor(state.cursor) };
    },
  };
}

function parseReporter({
  cluster,
  validator,
  revision,
}: WatchReviewsRequest | ReportVerdictRequest): Reporter {
  return {
    scope: parseScope("cluster", cluster),
    name: parseValidatorName("validator", validator),
    revision: parseNotNegative("revision", revision),
  };
}

function parseReport(request: ReportVerdictRequest): Report {
  if (request.validity !== Validity.VALID && request.validity !== Validity.INVALID) {
    throw invalid("validity", "must be VALIDITY_VALID or VALIDITY_INVALID");
  }
  if (request.generation < 1n) throw invalid("generation", "is required; copy it from the review");
  return {
    quota: required("quota", request.quota),
    // Without it, a late verdict could land on another quota of the same name.
    uid: required("uid", request.uid),
    generation: Number(request.generation),
    validity: request.validity === Validity.VALID ? "valid" : "invalid",
    reason: parseText("reason", request.reason),
    message: parseText("message", request.message, LIMITS.messageLength),
  };
}
