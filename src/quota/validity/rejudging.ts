// Has every quota judged again after a change to the validators, a few in each commit.
import { first, type Command, type View } from "../../model/records.js";
import { equal } from "../../model/equal.js";
import { covers } from "../../model/scope.js";
import { putQuota, quotas, withoutOutdatedVerdicts, type Quota } from "./quotas.js";
import { sizeOfSpec } from "./spec.js";
import {
  compareKeys,
  homeOf,
  validatorChanges,
  validators,
  validatorsOf,
  type Home,
  type Validator,
  type ValidatorChange,
} from "./validators.js";
import { verdictOf } from "./verdicts.js";

/** Costs are counted and not timed, so that a command does the same on every replica. A unit is about 0.1 ms. */
const COST = { ofCommit: 1000, ofSkipping: 0.02, ofGeneration: 3, ofRules: 30, ofKibibyte: 1 };

export function isRejudging(view: View): boolean {
  return first(view.scan(validatorChanges, [])) !== undefined;
}

/** Any replica may submit it, at any time. It goes on with the change that is furthest, so that a new one delays none. */
export const rejudgeSome: Command<void> = (draft, now) => {
  const all = draft.list(validatorChanges, []);
  const after = all
    .map((change) => change.after)
    .sort(compareKeys)
    .at(-1);
  if (!after) return;
  const changes = all.filter((change) => equal(change.after, after));

  let home: (Home & { judges?: readonly Validator[] }) | undefined;
  let cost = 0;
  let last = after;
  for (const quota of draft.scan(quotas, [], after.length > 0 ? after : undefined)) {
    if (cost >= COST.ofCommit) {
      for (const change of changes) draft.put(validatorChanges, { ...change, after: last });
      return;
    }
    last = [quota.cluster, quota.name, quota.uid];
    if (home?.id !== quota.cluster) {
      const { id, names } = homeOf(draft, quota.cluster);
      home = { id, names, judges: concerns(changes, names) ? validatorsOf(draft, { id, names }) : undefined };
    }
    cost += COST.ofSkipping;
    if (!home.judges) continue;
    const unjudged = withoutOutdatedVerdicts(draft, quota);
    cost += costOf(unjudged, home.judges);
    if (home.names.length === 0) draft.put(quotas, unjudged);
    else putQuota(draft, quota, home.judges, now);
  }

  for (const change of changes) {
    draft.remove(validatorChanges, change);
    if (change.next) draft.put(validators, change.next);
  }
};

/** A cluster that has left has no names to match a scope. It may come back, so its verdicts are dropped too. */
function concerns(changes: readonly ValidatorChange[], names: readonly string[]): boolean {
  return names.length === 0 || changes.some(({ scope }) => names.some((name) => covers(scope, name)));
}

function costOf({ generations }: Quota, judges: readonly Validator[]): number {
  const withRules = judges.filter(({ judge }) => judge.kind === "policy" && judge.policy.rules.length > 0);
  return generations.reduce((cost, generation) => {
    const runs = withRules.filter((each) => !verdictOf(generation, each)).length;
    return (
      cost + COST.ofGeneration + runs * COST.ofRules + (sizeOfSpec(generation.spec) / 1024) * COST.ofKibibyte
    );
  }, 0);
}
