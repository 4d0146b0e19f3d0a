// A quota's generations, and which of them is enforced.
import { fields, labelsCodec, listOf } from "../../model/codec.js";
import { equal } from "../../model/equal.js";
import type { Labels } from "../../model/names.js";
import type { Problem } from "../../model/problem.js";
import { type Draft, type Index, type Table, type View } from "../../model/records.js";
import { Refusal } from "../../model/refusal.js";
import { quote } from "../../model/text.js";
import type { ClusterId } from "../clusters/clusters.js";
import { specCodec, unknownFieldsIn } from "./spec.js";
import { compareKeys, validatorChanges, type Validator } from "./validators.js";
import { combine, isFrom, judge, saying, verdictOf, type Generation } from "./verdicts.js";

const KEPT_GENERATIONS = 16;

export interface Quota {
  readonly cluster: ClusterId;
  readonly name: string;
  readonly uid: string;
  /** Its manifest has no uid, so we made one up, and another ledger knows the same quota by another. */
  readonly uidIsOurs?: boolean;
  readonly labels: Labels;
  /** Newest first, and never empty. */
  readonly generations: readonly Generation[];
  /** The number of the generation that is enforced, if any is. */
  readonly enforced?: number;
  /** It was there when we first listed the cluster, and we have never enforced it. Someone else may have done so. */
  readonly inherited: boolean;
  /** It comes from a backup, and its source has not listed it since. */
  readonly unlisted?: boolean;
  /** The enforced limits that limit nothing. `deriveUnknownResources` writes it. */
  readonly unknownResources?: readonly Problem[];
}

export const quotas: Table<Quota> = {
  kind: "quota",
  codec: fields<Quota>({
    labels: labelsCodec,
    generations: listOf(fields<Generation>({ spec: specCodec })),
    uidIsOurs: "optional",
    enforced: "optional",
    unlisted: "optional",
    unknownResources: "optional",
  }),
  // With the uid, a quota that is deleted and made again is two records even if one commit sees both.
  key: (quota) => [quota.cluster, quota.name, quota.uid],
};

export const inheritedQuotas: Index<Quota> = {
  table: quotas,
  keys: (quota) => (quota.inherited ? [[quota.cluster]] : []),
};

export const quotasByAwaited: Index<Quota> = {
  table: quotas,
  keys: (quota) =>
    quota.generations.flatMap((generation) => saying("pending", generation).map((name) => [name])),
};

export function findQuota(view: View, cluster: ClusterId, name: string): Quota | undefined {
  return view.list(quotas, [cluster, name])[0];
}

/** If `uid` is given, the quota must have it. */
export function getQuota(view: View, cluster: ClusterId, name: string, uid = ""): Quota {
  const quota = findQuota(view, cluster, name);
  if (!quota) throw new Refusal("QUOTA_NOT_FOUND", `there is no quota ${quote(name)}`);
  if (uid === "" || uid === quota.uid) return quota;
  throw new Refusal(
    "QUOTA_NOT_FOUND",
    `quota ${quote(name)} now has the uid ${quote(quota.uid)}, not ${quote(uid)}`,
  );
}

export function getGeneration(quota: Quota, number: number): Generation {
  const generation = quota.generations.find((each) => each.number === number);
  if (generation) return generation;
  const kept = quota.generations.map((each) => each.number).join(", ");
  throw new Refusal(
    "GENERATION_NOT_FOUND",
    `quota ${quote(quota.name)} has no generation ${number}, only ${kept}`,
  );
}

export function latestOf(quota: Quota): Generation {
  const [latest] = quota.generations;
  if (!latest) throw new Error(`quota ${quota.name} has no generation`);
  return latest;
}

export function enforcedOf(quota: Quota): Generation | undefined {
  return quota.generations.find((generation) => generation.number === quota.enforced);
}

/** Without the verdicts of validators that have changed, and whose rejudging has yet to reach this quota. */
export function withoutOutdatedVerdicts(view: View, quota: Quota): Quota {
  const key = [quota.cluster, quota.name, quota.uid];
  const changes = view.list(validatorChanges, []).filter(({ after }) => compareKeys(after, key) < 0);
  if (changes.length === 0) return quota;
  const generations = quota.generations.map((generation) => ({
    ...generation,
    verdicts: generation.verdicts.filter((verdict) => !changes.some((each) => isFrom(verdict, each))),
  }));
  return { ...quota, generations };
}

/** Whether they limit alike. The numbers alone do not say: a restore can give a number to another spec. */
export function sameGeneration(a: Generation | undefined, b: Generation | undefined): boolean {
  return a?.number === b?.number && equal(a?.spec, b?.spec);
}

/** Stores a quota, after having these validators judge it and working out which generation is enforced. */
export function putQuota(draft: Draft, quota: Quota, validators: readonly Validator[], now: number): Quota {
  const { generations } = withoutOutdatedVerdicts(draft, quota);
  const judged = generations.map((generation) => judge(quota.name, generation, validators, now));
  const revoked = (generation: Generation) =>
    validators.some((each) => each.mayRevoke && verdictOf(generation, each)?.validity === "invalid");
  const enforced = judged.find(
    (generation) =>
      combine(generation.verdicts) === "valid" ||
      (generation.number === quota.enforced && !revoked(generation)),
  );
  const settled: Quota = {
    ...quota,
    generations: judged.filter((generation, age) => age < KEPT_GENERATIONS || generation === enforced),
    enforced: enforced?.number,
    inherited: quota.inherited && !enforced,
  };
  draft.put(quotas, settled);
  return settled;
}

export function problemsOf(quota: Quota): Problem[] {
  const enforced = enforcedOf(quota);
  if (!enforced) {
    return [{ reason: "NotEnforced", message: `it limits nothing, because ${whyNotValid(latestOf(quota))}` }];
  }
  if (combine(enforced.verdicts) !== "invalid") return idlePartsOf(quota);
  return [
    { reason: "EnforcedButRejected", message: `${whyNotValid(enforced)}, and stays enforced` },
    ...idlePartsOf(quota),
  ];
}

/** The parts of the enforced generation that limit nothing. */
export function idlePartsOf(quota: Quota): Problem[] {
  const enforced = enforcedOf(quota);
  return enforced ? [...(quota.unknownResources ?? []), ...unknownFieldsIn(enforced.spec)] : [];
}

export function whyNotValid(generation: Generation): string {
  const validity = combine(generation.verdicts);
  const names = saying(validity, generation).map(quote).join(", ");
  return `generation ${generation.number} ${validity === "invalid" ? "is rejected by" : "waits for"} ${names}`;
}
