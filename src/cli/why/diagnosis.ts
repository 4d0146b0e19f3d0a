// What stands in a cluster's way, each with its cure.
import {
  Validity,
  type Denial,
  type Generation,
  type MachineGroup,
  type Quota,
  type Validator,
  type Verdict,
} from "../../../clients/typescript/index.js";
import { ADMISSION_OWNER } from "../../model/caller.js";
import { LOCAL } from "../../model/scope.js";
import { REPLACEMENT_BLOCKED, REPLACEMENT_BLOCKED_FOR } from "../../quota/decision/denials.js";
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
  sinceMs,
} from "../output/words.js";
import { suggest, type Aimed } from "../session.js";

export interface Finding {
  /** CamelCase, for programs. */
  readonly reason: string;
  readonly cause: string;
  readonly details: readonly string[];
  readonly cures: readonly string[];
}

/** The resources of which a quota has none left. A limit of zero is a ban, which is news only when it is run into. */
export function exhausted({ usage }: Quota): string[] {
  if (!usage) return [];
  const taken = (resource: string) => magnitude(usage.used[resource]) + magnitude(usage.reserved[resource]);
  return Object.keys(usage.limits).filter(
    (resource) => magnitude(usage.headroom[resource]) === 0 && taken(resource) > 0,
  );
}

/** The resources that are used up, or of which a recent denial asked for more than there is now. */
export function shortOf(quota: Quota, denials: readonly Denial[]): string[] {
  return [...new Set([...exhausted(quota), ...stillDenied(quota, denials)])].sort();
}

/** The resources of which a denial asked for more than there is now. */
export function stillDenied(quota: Quota, denials: readonly Denial[]): string[] {
  const headroom = new Map(Object.entries(quota.usage?.headroom ?? {}));
  return denials
    .flatMap(({ shortfalls }) => shortfalls)
    .filter((each) => each.quota === quota.name && headroom.has(each.resource))
    .filter(({ resource, needed }) => magnitude(headroom.get(resource)) < magnitude(needed))
    .map(({ resource }) => resource);
}

/** One finding for each pool whose replacements were refused of late, by a quota that still lacks the room. */
export function aboutBlockedReplacements(quotas: readonly Quota[], denials: readonly Denial[]): Finding[] {
  const byPool = new Map<string, Finding>();
  for (const denial of denials) {
    const { group, dryRun, time, problems } = denial;
    if (dryRun || sinceMs(time) >= REPLACEMENT_BLOCKED_FOR || byPool.has(group)) continue;
    if (!problems.some(({ reason }) => reason === REPLACEMENT_BLOCKED.reason)) continue;
    const full = quotas.filter((quota) => stillDenied(quota, [denial]).length > 0);
    if (full.length === 0) continue;
    byPool.set(group, {
      reason: REPLACEMENT_BLOCKED.reason,
      cause: `Replacements in NodePool "${group}" are blocked, and so are its security updates.`,
      details: [
        `Drift and consolidation start the new node first, and there is no room for it in ${full.map(({ name }) => `"${name}"`).join(" and ")}.`,
      ],
      cures: ["Let a replacement pass the limit until the old node is gone: serve with --max-surge 1"],
    });
  }
  return [...byPool.values()];
}

/** `resources` are those that are used up, or that have too little left for what was asked. */
export function aboutFullQuota(
  quota: Quota,
  resources: readonly string[],
  holders: Holders,
  flags: Aimed,
): Finding {
  const { limits = {}, used = {}, reserved = {} } = quota.usage ?? {};
  const figures = resources.map((resource) => {
    const of = (each: Record<string, string>) => amount(resource, each[resource]);
    return `allows ${of(limits)} ${resource}: ${of(used)} used, ${of(reserved)} reserved`;
  });
  const ways = [
    ...holders.reservations
      // The claim that such a hold is for may be on its way into the cluster.
      .filter(({ owner }) => owner !== ADMISSION_OWNER)
      .slice(0, 1)
      .map(({ id }) => `Or give back room that is not needed: ${suggest(flags, "release", id)}`),
    ...holders.groups
      .slice(0, 1)
      .map((group) => `Or, on the hub, stop waiting for machines that have not come: ${scaleDown(group)}`),
  ];
  return {
    reason: "QuotaFull",
    cause: `Quota "${quota.name}" ${exhausted(quota).length > 0 ? "is full" : "has too little room"}. It ${figures.join("; and ")}.`,
    details: holderLines(holders, 3),
    cures: [toEdit("Raise the limit", quota), ...(ways.length > 0 ? ways : ["Or remove nodes."])],
  };
}

export function aboutVerdicts(quota: Quota, validators: readonly Validator[], flags: Aimed): Finding[] {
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
            toEdit("Mend the quota", quota),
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

function removalOf(verdict: Verdict, validators: readonly Validator[], flags: Aimed): string[] {
  const validator = validators.find(({ name }) => name === verdict.validator);
  if (!validator) return [];
  if (validator.owner === "--validators")
    return [`edit "${validator.name}" in the service's --validators file`];
  return [suggest({ ...flags, cluster: validator.cluster }, "validator", "delete", validator.name)];
}

/** kubectl must be aimed at the quota's cluster, and only the reader knows its context. */
function toEdit(advice: string, { cluster, name }: Quota): string {
  return `${advice}${cluster === LOCAL ? "" : `, in ${cluster}`}: kubectl edit capacityquota ${shellWord(name)}`;
}

function scaleDown({ kind, namespace, name, replicas, reserved }: MachineGroup): string {
  const words = [
    `${kind.toLowerCase()}.cluster.x-k8s.io`,
    name,
    "-n",
    namespace,
    `--replicas=${replicas - reserved}`,
  ];
  return `kubectl scale ${words.map(shellWord).join(" ")}`;
}

export function denialLine(denial: Denial): string {
  const causes = [...denial.shortfalls.map(inTheWay), ...denial.problems.map(({ message }) => message)];
  const asks = denial.asks.slice(0, 3).map(asked).join(", ") + (denial.asks.length > 3 ? ", …" : "");
  const how = denial.dryRun ? " in a dry run" : "";
  return `${distance(denial.time)} ago, ${asker(denial)} asked${how} for ${asks}: ${causes.slice(0, 3).join("; ")}`;
}
