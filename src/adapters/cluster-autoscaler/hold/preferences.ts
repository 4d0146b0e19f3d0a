// Once an expander returns a single option, the autoscaler skips the later ones. So we do their ranking here.
import { load } from "js-yaml";
import * as z from "zod";
import { sizeOf, type Expansion } from "./options.js";

export type Preference = "least-waste" | "priority" | "most-pods" | "least-nodes" | "random";

/** Patterns of group ids, each with its priority. */
export type Priorities = readonly (readonly [priority: number, pattern: RegExp])[];

/** Higher is better. */
const SCORES: Record<Preference, (option: Expansion, priorities: Priorities) => number> = {
  // In whole percent, because groups of one instance type differ by a few kilobytes and should tie.
  "least-waste": (option) => Math.round(100 * (usedShare(option, "cpu") + usedShare(option, "memory"))),
  priority: ({ group }, priorities) =>
    Math.max(
      -Number.MAX_VALUE,
      ...priorities.flatMap(([priority, pattern]) => (pattern.test(group) ? priority : [])),
    ),
  "most-pods": ({ pods }) => pods.size,
  "least-nodes": ({ count }) => -count,
  random: () => 0,
};

function usedShare(option: Expansion, resource: "cpu" | "memory"): number {
  const offered = sizeOf(option, resource) * option.count;
  return offered > 0 ? [...option.pods].reduce((sum, pod) => sum + pod[resource], 0) / offered : 0;
}

/** Tiers of options that tie, best first. A later preference only breaks a tie, and chance orders each tier. */
export function rank(
  options: readonly Expansion[],
  [preference, ...rest]: readonly Preference[],
  priorities: Priorities,
): Expansion[][] {
  if (preference === undefined) {
    const drawn = options.map((option) => ({ option, lot: Math.random() }));
    return [drawn.sort((a, b) => a.lot - b.lot).map(({ option }) => option)];
  }
  const scores = options.map((option) => SCORES[preference](option, priorities));
  const withScore = (score: number) => options.filter((_, index) => scores[index] === score);
  return [...new Set(scores)]
    .sort((a, b) => b - a)
    .flatMap((score) => rank(withScore(score), rest, priorities));
}

const PriorityList = z.record(z.string().regex(/^-?\d+$/), z.array(z.coerce.string()));

/** Reads the key `priorities` of the priority expander's ConfigMap. Throws if the autoscaler would not take it. */
export function parsePriorities(text: string): Priorities {
  const list = PriorityList.safeParse(load(text));
  if (!list.success) throw new Error('"priorities" must give a list of patterns for each whole number');
  return Object.entries(list.data).flatMap(([priority, patterns]) =>
    patterns.map((pattern) => [Number(priority), new RegExp(pattern)] as const),
  );
}
