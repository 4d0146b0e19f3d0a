// Joins the generations of a quota in a backup with those that a new ledger has seen of the same quota.
import { equal } from "../../model/equal.js";
import { enforcedOf, latestOf, type Quota } from "../validity/quotas.js";
import { isFrom, type Generation } from "../validity/verdicts.js";

/**
 * The result is what one ledger would have had, had it seen both. It has yet to be judged, which moves `enforced` on
 * to any newer generation that is valid.
 */
export function mergeQuotas(saved: Quota, live: Quota): Quota {
  // Whatever the clocks say, the latest is the one that the cluster has now.
  const earlier = [...saved.generations, ...live.generations.slice(1)];
  const timeline = [...earlier.sort((a, b) => a.time - b.time || a.number - b.number), latestOf(live)];

  const merged: Generation[] = [];
  const numberOf = new Map<Generation | undefined, number>();
  for (const generation of timeline) {
    const [last] = merged;
    if (last && isSame(last, generation)) merged[0] = withVerdictsOf(last, generation);
    // A manifest may have no generation, and then each ledger numbers them from 1.
    else merged.unshift({ ...generation, number: Math.max(generation.number, (last?.number ?? 0) + 1) });
    numberOf.set(generation, merged[0]?.number ?? 0);
  }

  // The new ledger may have enforced a generation only because its validators were lost. So its choice stands only if
  // the backup enforced none, and did not know that one.
  const ours = numberOf.get(enforcedOf(live));
  const wasKnown = saved.generations.some((each) => numberOf.get(each) === ours);
  return {
    ...live,
    generations: merged,
    enforced: numberOf.get(enforcedOf(saved)) ?? (wasKnown ? undefined : ours),
    inherited: live.inherited || ours !== undefined,
  };
}

function isSame(earlier: Generation, later: Generation): boolean {
  return later.number <= earlier.number && equal(earlier.spec, later.spec);
}

function withVerdictsOf(earlier: Generation, later: Generation): Generation {
  const given = later.verdicts.filter(({ validity }) => validity !== "pending");
  const kept = earlier.verdicts.filter(
    ({ validator: name, scope }) => !given.some((each) => isFrom(each, { name, scope })),
  );
  return { ...earlier, conditions: later.conditions, verdicts: [...given, ...kept] };
}
