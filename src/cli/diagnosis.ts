// What stands in a cluster's way, each with its cure.
import {
  SyncState,
  Validity,
  type Cluster,
  type Denial,
  type Generation,
  type Quota,
  type Validator,
  type Verdict,
} from "../../clients/typescript/index.js";
import { holderLines, type Holders } from "./holders.js";
import {
  amount,
  amounts,
  asked,
  asker,
  distance,
  inTheWay,
  magnitude,
  selectorOf,
  shellWord,
} from "./output/words.js";
import { suggest, type ClientFlags } from "./session.js";

export interface Finding {
  /** CamelCase, for programs. */
  readonly reason: string;
  readonly cause: string;
  readonly details: readonly string[];
  readonly cures: readonly string[];
}

export function aboutCluster({ name, sync, problems }: Cluster): Finding[] {
  const findings = problems.map(({ reason, message }): Finding => ({
    reason,
    cause: message,
    details: [],
    cures: [],
  }));
  if (!sync || sync.state === SyncState.CURRENT) return findings;
  const loading = sync.state === SyncState.LOADING;
  const state = loading ? "has not been read through yet, after" : "has been stale for";
  const source = {
    reason: loading ? "SourceLoading" : "SourceStale",
    cause: `Cluster "${name}" ${state} ${distance(sync.since)}, so nothing is granted.`,
    details: [sync.message],
    cures: [
      "Restore the service's access to the cluster's API server, or to its manifests; it then recovers by itself.",
    ],
  };
  return [source, ...findings];
}

/** The resources of which a quota has none left. A limit of zero is a ban, which is news only when it is run into. */
export function exhausted({ usage }: Quota): string[] {
  if (!usage) return [];
  const taken = (resource: string) => magnitude(usage.used[resource]) + magnitude(usage.reserved[resource]);
  return Object.keys(usage.limits).filter(
    (resource) => magnitude(usage.headroom[resource]) === 0 && taken(resource) > 0,
  );
}

/** `resources` are those that are used up, or that have too little left for what was asked. */
export function aboutFullQuota(
  quota: Quota,
  resources: readonly string[],
  holders: Holders,
  flags: ClientFlags,
): Finding {
  const { limits = {}, used = {}, reserved = {} } = quota.usage ?? {};
  const figures = resources.map((resource) => {
    const of = (each: Record<string, string>) => amount(resource, each[resource]);
    return `allows ${of(limits)} ${resource}: ${of(used)} used, ${of(reserved)} reserved`;
  });
  const [largest] = holders.reservations;
  return {
    reason: "QuotaFull",
    cause: `Quota "${quota.name}" ${exhausted(quota).length > 0 ? "is full" : "has too little room"}. It ${figures.join("; and ")}.`,
    details: holderLines(holders, 3),
    cures: [
      `Raise the limit: ${editQuota(quota)}`,
      largest
        ? `Or give back room that is not needed: ${suggest(flags, "release", largest.id)}`
        : "Or remove nodes.",
    ],
  };
}

export function aboutVerdicts(quota: Quota, validators: readonly Validator[], flags: ClientFlags): Finding[] {
  const { latest, enforced } = quota;
  if (!latest || latest.validity === Validity.VALID) return [];
  const rejected = latest.validity === Validity.INVALID;
  const verdicts = latest.verdicts.filter((verdict) => verdict.validity === latest.validity);
  const removals = verdicts.flatMap((verdict) => removalOf(verdict, validators, flags));
  const subject = `Generation ${latest.number} of quota "${quota.name}"${latest.changedBy && `, from ${latest.changedBy},`}`;
  const names = verdicts.map(({ validator }) => `"${validator}"`).join(" and ");
  const said = ({ validator, message, reason, time }: Verdict) =>
    rejected
      ? `${validator}: ${message || reason || "gave no reason"}`
      : `${validator}: ${message}, for ${distance(time)}`;
  return [
    {
      reason: rejected ? "EditRejected" : "EditPending",
      cause: `${subject} ${rejected ? "is rejected by" : "waits for"} ${names}.`,
      details: [...verdicts.map(said), meanwhile(latest, enforced)],
      cures: rejected
        ? [
            `Mend the quota: ${editQuota(quota)}`,
            ...removals.map((how) => `Or, if the validator is wrong, change or remove it: ${how}`),
          ]
        : [`Start ${names}.`, ...removals.map((how) => `Or, if it is gone for good, remove it: ${how}`)],
    },
  ];
}

function meanwhile(latest: Generation, enforced: Generation | undefined): string {
  if (enforced) {
    const limits = amounts(enforced.spec?.limits?.resources ?? {}) || "no limits";
    return `Generation ${enforced.number} stays enforced: ${limits} for ${selectorOf(enforced.spec)}.`;
  }
  if (latest.validity === Validity.INVALID) return "No generation is enforced, so it limits nothing.";
  return "No generation is enforced. If it was there when the service started, asks that it may select are refused.";
}

function removalOf(verdict: Verdict, validators: readonly Validator[], flags: ClientFlags): string[] {
  const validator = validators.find(({ name }) => name === verdict.validator);
  if (!validator) return [];
  if (validator.owner === "--validators")
    return [`edit "${validator.name}" in the service's --validators file`];
  return [suggest({ ...flags, cluster: validator.cluster }, "validator", "delete", validator.name)];
}

function editQuota({ name }: Quota): string {
  return `kubectl edit capacityquota ${shellWord(name)}`;
}

export function denialLine(denial: Denial): string {
  const causes = [...denial.shortfalls.map(inTheWay), ...denial.problems.map(({ message }) => message)];
  const asks = denial.asks.slice(0, 3).map(asked).join(", ") + (denial.asks.length > 3 ? ", …" : "");
  const how = denial.dryRun ? " in a dry run" : "";
  return `${distance(denial.time)} ago, ${asker(denial)} asked${how} for ${asks}: ${causes.slice(0, 3).join("; ")}`;
}
