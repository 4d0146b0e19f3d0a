// The work of a reporting validator: what waits for it, and what it answers.
import type { Caller } from "../../model/caller.js";
import { first, type Command, type View } from "../../model/records.js";
import { Refusal } from "../../model/refusal.js";
import { covers, type Scope } from "../../model/scope.js";
import { quote } from "../../model/text.js";
import { getGeneration, getQuota, putQuota, quotasByAwaited, type Quota } from "./quotas.js";
import { requireOwner, superseded } from "./registry.js";
import {
  FILE_OWNER,
  homeNamed,
  homeOf,
  validatorChanges,
  validatorsNamed,
  validatorsOf,
  type Validator,
} from "./validators.js";
import { verdictOf, type Generation, type Opinion } from "./verdicts.js";

/** The validator that a caller claims to be, when it reports a verdict or watches for reviews. */
export interface Reporter {
  readonly scope: Scope;
  readonly name: string;
  readonly revision: number;
}

export interface Report extends Opinion {
  readonly quota: string;
  readonly uid: string;
  readonly generation: number;
}

export interface Review {
  readonly clusterName: string;
  readonly quota: Quota;
  readonly generation: Generation;
  readonly awaitedSince: number;
}

/** Refuses unless the caller may speak for this validator, at this revision, in all of this scope. */
export function requireReporter(view: View, { scope, name, revision }: Reporter, caller: Caller): Validator {
  const validator = first(validatorsNamed(view, name), (each) => covers(each.scope, scope));
  if (!validator) {
    throw new Refusal(
      "VALIDATOR_NOT_FOUND",
      `there is no validator ${quote(name)} for ${quote(scope)}; register it`,
    );
  }
  if (validator.owner !== FILE_OWNER) requireOwner(validator, caller);
  if (revision < validator.revision) throw superseded(validator, revision);
  if (revision > validator.revision) {
    const message = `validator ${quote(name)} is at revision ${validator.revision}; register revision ${revision} first`;
    throw new Refusal("REVISION_NOT_REGISTERED", message);
  }
  if (validator.judge.kind !== "reporting") {
    const message = `the service gives the verdicts of ${quote(name)} itself; register it as "reporting" to report`;
    throw new Refusal("VALIDATOR_NOT_REPORTING", message);
  }
  return validator;
}

/** Each quota's generations come newest first. */
export function* reviewsFor(view: View, { scope, name }: Reporter): Iterable<Review> {
  for (const quota of view.scan(quotasByAwaited, [name])) {
    const clusterName = homeOf(view, quota.cluster).names.find((each) => covers(scope, each));
    if (clusterName === undefined) continue;
    for (const generation of quota.generations) {
      const verdict = generation.verdicts.find(
        (each) => each.validator === name && covers(each.scope, scope),
      );
      if (verdict?.validity === "pending")
        yield { clusterName, quota, generation, awaitedSince: verdict.time };
    }
  }
}

/** `reporter.scope` is the quota's cluster. */
export function reportVerdict(reporter: Reporter, report: Report, caller: Caller): Command<Generation> {
  return (draft, now) => {
    const cluster = homeNamed(draft, reporter.scope);
    const { name, scope } = requireReporter(draft, reporter, caller);
    if (draft.get(validatorChanges, [name, scope])) {
      // The quota may still have the verdict of an earlier revision, and this one would be dropped along with it.
      throw new Refusal("QUOTA_PENDING", `validator ${quote(name)} is still being registered; try again`);
    }
    const quota = getQuota(draft, cluster.id, report.quota, report.uid);
    const generation = getGeneration(quota, report.generation);

    const { validity, reason, message } = report;
    const earlier = verdictOf(generation, { name, scope });
    if (earlier?.validity === validity) return generation;
    if (!earlier) {
      const complaint = `${quote(name)} does not judge FleetQuotas; register it with fleet_quotas`;
      throw new Refusal("VALIDATOR_NOT_FOUND", complaint);
    }
    if (earlier.validity !== "pending") {
      const subject = `generation ${generation.number} of ${quote(quota.name)}`;
      const complaint = `${quote(name)} has judged ${subject} otherwise; raise its revision to judge again`;
      throw new Refusal("VERDICT_FINAL", complaint);
    }

    const verdict = { validator: name, scope, validity, reason, message, time: now };
    const judged = {
      ...generation,
      verdicts: generation.verdicts.map((each) => (each === earlier ? verdict : each)),
    };
    const generations = quota.generations.map((each) => (each === generation ? judged : each));
    putQuota(draft, { ...quota, generations }, validatorsOf(draft, cluster), now);
    return judged;
  };
}
