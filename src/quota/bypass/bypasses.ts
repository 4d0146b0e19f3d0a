// A bypass puts clusters in shadow mode for a time. This is also where it is decided whether a cluster is enforced.
import { fields } from "../../model/codec.js";
import { LIMITS } from "../../model/limits.js";
import { first, type Command, type Table, type View } from "../../model/records.js";
import { Refusal } from "../../model/refusal.js";
import { covers, isCovered, scopesCovering, type Scope } from "../../model/scope.js";
import { quote } from "../../model/text.js";
import { clusters, clustersByName, getCluster, HUB, isRead } from "../clusters/clusters.js";

export interface Bypass {
  readonly scope: Scope;
  readonly reason: string;
  readonly actor: string;
  readonly startTime: number;
  /** Every reader compares this with the clock, so a bypass ends even if nobody is there to remove it. */
  readonly endTime: number;
}

/** It has no `mustUnderstand`. A replica that passes over it goes on enforcing, which is better than stopping. */
export const bypasses: Table<Bypass> = {
  kind: "bypass",
  codec: fields<Bypass>({}),
  key: ({ scope }) => [scope],
};

/** All names of the cluster that has this one. A scope, or a name that is not known, stands for itself. */
export function namesOf(view: View, name: string): readonly string[] {
  return first(view.scan(clustersByName, [name]))?.names ?? [name];
}

/** The bypasses in force that cover any of these names or scopes. The one that ends last comes first. */
export function bypassesOver(view: View, names: readonly string[], now: number): Bypass[] {
  return [...new Set(names.flatMap(scopesCovering))]
    .flatMap((scope) => view.get(bypasses, [scope]) ?? [])
    .filter(({ endTime }) => now < endTime)
    .sort((a, b) => b.endTime - a.endTime);
}

export function isBypassed(view: View, names: readonly string[], now: number): boolean {
  return bypassesOver(view, names, now).length > 0;
}

/** Whether the patterns of `--enforce` cover one of a cluster's names, and no bypass covers any. */
export function isEnforced(
  view: View,
  names: readonly string[],
  enforce: readonly Scope[],
  now: number,
): boolean {
  return isCovered(names, enforce) && !isBypassed(view, names, now);
}

export function startBypass(scope: Scope, duration: number, reason: string, actor: string): Command<Bypass> {
  return (draft, now) => {
    requireMatch(draft, scope);
    if (draft.list(bypasses, []).filter((each) => each.scope !== scope).length >= LIMITS.bypasses) {
      const message = `there are ${LIMITS.bypasses} bypasses, which is the limit; end some, and bypass an inventory or "*"`;
      throw new Refusal("TOO_MANY", message);
    }
    const bypass = { scope, reason, actor, startTime: now, endTime: now + duration };
    draft.put(bypasses, bypass);
    return bypass;
  };
}

/** A misspelt name would bypass nothing. While the hub cannot be read, though, any name may be right. */
function requireMatch(view: View, scope: Scope): void {
  if (!isRead(getCluster(view, HUB).sync)) return;
  if (first(view.scan(clusters, []), ({ names }) => isCovered(names, [scope]))) return;
  throw new Refusal("CLUSTER_NOT_FOUND", `${quote(scope)} matches no cluster`);
}

export function endBypasses(scope: Scope): Command<{ ended: Bypass[]; others: Bypass[] }> {
  return (draft, now) => {
    const ended = draft.list(bypasses, []).filter((each) => now < each.endTime && covers(scope, each.scope));
    for (const bypass of ended) draft.remove(bypasses, bypass);
    return { ended, others: bypassesOver(draft, namesOf(draft, scope), now) };
  };
}

export function pastBypasses(view: View, now: number): Bypass[] {
  return view.list(bypasses, []).filter(({ endTime }) => endTime <= now);
}

export const removePastBypasses: Command<void> = (draft, now) => {
  for (const bypass of pastBypasses(draft, now)) draft.remove(bypasses, bypass);
};
