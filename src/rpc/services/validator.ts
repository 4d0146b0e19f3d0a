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
import { LIMITS, MIB } from "../../model/limits.js";
import type { Command } from "../../model/records.js";
import type { Work } from "../../model/work.js";
import { isRejudging, rejudgeSome } from "../../quota/validity/rejudging.js";
import { sizeOfSpec } from "../../quota/validity/spec.js";
import { inSlices, nextTurn } from "../../runtime/slices.js";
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
import { validatorChanges, validators } from "../../quota/validity/validators.js";
import { seesOf } from "../access/authorizer.js";
import { HEARTBEAT, type Handlers } from "../handler.js";
import { Page, takeSome } from "../reading.js";
import { parseHomeName, parseNotNegative, parseScope, parseText, required } from "../wire/fields.js";
import { showGeneration, showQuota, showSpec } from "../wire/quotas.js";
import { parseValidator, parseValidatorName, showValidator } from "../wire/validators.js";

const MOST_REJECTED = 500;
/** The answer also has the validator, which can take 1 MiB. */
const REJECTED_BYTES = 2 * MIB;
/** A validator must not judge a part of a spec, so one that no message can carry stays PENDING. */
const LARGEST_REVIEWED = LIMITS.answerBytes - 4096;

export function validatorService(ledger: Ledger): Handlers<typeof ValidatorService> {
  /** Answers once every quota has been judged again. If this replica dies first, the lease holder finishes the work. */
  async function change<Answer>(command: Command<Answer>, key: string[], actor: string) {
    const begun = await ledger.submit(command, actor);
    let { state } = begun;
    while (state.get(validatorChanges, key)) ({ state } = await ledger.submit(rejudgeSome, actor));
    return { answer: begun.answer, state };
  }

  function* tryOut<Answer>(command: Command<Answer>): Work<{ answer: Answer; state: State }> {
    const begun = ledger.preview(command);
    let { state } = begun;
    while (isRejudging(state)) {
      yield;
      ({ state } = ledger.preview(rejudgeSome, state));
    }
    return { answer: begun.answer, state };
  }

  return {
    async registerValidator({ validator, dryRun }, { caller, visibility }) {
      const spec = parseValidator("validator", required("validator", validator));
      const command = registerValidator(spec, caller);
      const { answer, state } = dryRun
        ? await inSlices(caller.identity, () => tryOut(command))
        : await change(command, [spec.name, spec.scope], caller.identity);
      await nextTurn();
      const sees = seesOf(visibility);
      const rejected = takeSome(
        rejectedBy(state, answer),
        MOST_REJECTED,
        QuotaSchema,
        ({ quota: { cluster, name }, clusterName }) => {
          const quota = sees(clusterName) && findVisibleQuota(state, cluster, name, sees);
          return quota ? showQuota(quota, clusterName, state, sees) : undefined;
        },
        REJECTED_BYTES,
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
      const { state } = await change(command, [name, cluster], caller.identity);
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
          if (sent.has(key) || sizeOfSpec(generation.spec) > LARGEST_REVIEWED) continue;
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
