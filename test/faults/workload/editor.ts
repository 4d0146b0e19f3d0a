// Edits a quota, and is also the reporting validator that judges each edit.
import { Code, ConnectError } from "@connectrpc/connect";
import { Validity } from "../../../src/gen/quorate/v1/quota_pb.js";
import { REPORTER, verdictFacts } from "./facts.js";

/** So far above the others that it cannot be enforced unnoticed. */
const REJECTED_LIMIT = 1000;

export function register(caller, validator) {
  return caller.call("RegisterValidator", (service, options) =>
    service.validator.registerValidator({ validator }, options),
  );
}

/** The first generation is always accepted. */
export async function edit(caller, quota, generation) {
  const { chance, history } = caller;
  const { name, cluster } = quota;
  const validity = generation > 1 && chance.oneIn(3) ? "INVALID" : "VALID";
  const limit = validity === "VALID" ? chance.between(...quota.limits) : REJECTED_LIMIT;
  if (generation > 1) await caller.sleep(200, 2000);
  history.record("editing", { quota: name, cluster, generation, limit });
  // An API server starts a generation only if the spec differs, and the limit on nodes may be the same as before.
  const limits = { nodes: limit, cpu: 1_000_000 + generation };
  await caller.clusters.put("local", quota.build(name, limits, { uid: `uid-of-${name}`, generation }));

  const { answer: review } = await caller.call("WatchReviews", (service, options) =>
    awaitReview(service, name, generation, options),
  );
  history.record("judging", { quota: name, generation, validity });
  await readBack(caller, quota, await report(caller, review, validity));
}

async function awaitReview(service, quota, generation, options) {
  const done = new AbortController();
  const reviews = service.validator.watchReviews(
    { cluster: "*", validator: REPORTER },
    { ...options, signal: done.signal },
  );
  try {
    for await (const { review } of reviews)
      if (review?.quota === quota && review.generation === BigInt(generation)) return review;
  } finally {
    done.abort();
  }
  throw new ConnectError("the stream ended", Code.Unknown);
}

async function report(caller, { cluster, quota, uid, generation }, validity) {
  const subject = { cluster, quota, uid, generation };
  const request = { ...subject, validator: REPORTER, validity: Validity[validity], reason: "Judged" };
  const { answer, ...origin } = await caller.call("ReportVerdict", (service, options) =>
    service.validator.reportVerdict(request, options),
  );
  const { cursor } = answer;
  caller.history.record("judged", {
    quota,
    generation: Number(generation),
    verdict: verdictFacts(answer.generation),
    cursor,
    ...origin,
  });
  return { cursor, sent: origin.sent };
}

/** The feed shows two generations at most, and this shows all that are kept, as of an earlier answer or later. */
export async function readBack(caller, { name, cluster }, { cursor: atLeast, sent: cursorTime }) {
  const { answer, ...origin } = await caller.call(
    "GetQuota",
    (service, options) => service.quota.getQuota({ cluster, name, atLeast }, options),
    { cursorTime },
  );
  const verdicts = [answer.quota.latest, ...answer.history].map((each) => [each.number, verdictFacts(each)]);
  caller.history.record("read", { quota: name, verdicts: Object.fromEntries(verdicts), ...origin });
}
