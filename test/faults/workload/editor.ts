// Edits the quota, and is also the reporting validator that judges each edit.
import { Code, ConnectError } from "@connectrpc/connect";
import { Validity } from "../../../src/gen/quorate/v1/quota_pb.js";
import { aQuota } from "../../support/builders.js";
import { REPORTER, verdictFacts } from "./facts.js";

const cluster = "local";
const QUOTA = "general";
const UID = "the-only-quota";
/** So far above the others that it cannot be enforced unnoticed. */
const REJECTED_LIMIT = 1000;

export function register(caller, validator) {
  return caller.call("RegisterValidator", (service, options) =>
    service.validator.registerValidator({ validator }, options),
  );
}

/** The first generation is always accepted. */
export async function edit(caller, generation) {
  const { chance, history } = caller;
  const validity = generation > 1 && chance.oneIn(3) ? "INVALID" : "VALID";
  const limit = validity === "VALID" ? chance.between(9, 12) : REJECTED_LIMIT;
  if (generation > 1) await caller.sleep(100, 1000);
  history.record("editing", { generation, limit });
  caller.manifests.write(aQuota(QUOTA, { nodes: limit }, { uid: UID, generation }));

  await caller.call("WatchReviews", (service, options) => awaitReview(service, generation, options));
  history.record("judging", { generation, validity });
  await readBack(caller, await report(caller, generation, validity));
}

async function awaitReview(service, generation, options) {
  const done = new AbortController();
  const reviews = service.validator.watchReviews(
    { cluster, validator: REPORTER },
    { ...options, signal: done.signal },
  );
  try {
    for await (const { review } of reviews) if (review?.generation === BigInt(generation)) return;
  } finally {
    done.abort();
  }
  throw new ConnectError("the stream ended", Code.Unknown);
}

async function report(caller, generation, validity) {
  const subject = { cluster, quota: QUOTA, uid: UID, generation: BigInt(generation) };
  const request = { ...subject, validator: REPORTER, validity: Validity[validity], reason: "Judged" };
  const { answer, ...origin } = await caller.call("ReportVerdict", (service, options) =>
    service.validator.reportVerdict(request, options),
  );
  const { cursor } = answer;
  caller.history.record("judged", {
    generation,
    verdict: verdictFacts(answer.generation),
    cursor,
    ...origin,
  });
  return cursor;
}

/** The feed shows two generations at most, and this shows all that are kept. */
export async function readBack(caller, atLeast) {
  const { answer, ...origin } = await caller.call("GetQuota", (service, options) =>
    service.quota.getQuota({ cluster, name: QUOTA, atLeast }, options),
  );
  const verdicts = [answer.quota.latest, ...answer.history].map((each) => [each.number, verdictFacts(each)]);
  caller.history.record("read", { verdicts: Object.fromEntries(verdicts), ...origin });
}
