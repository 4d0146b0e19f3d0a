// Reports ReplacementBlocked: without surge, a full quota refuses the claims with which Karpenter replaces old nodes.
import { SECOND } from "../../model/limits.js";
import { NODE_POOL } from "../../model/names.js";
import { first, type Draft, type View } from "../../model/records.js";
import { maySelect } from "../../model/selector.js";
import {
  blockingReplacement,
  denials,
  denialsByTime,
  REWRITE_AFTER,
  type Denial,
} from "../decision/denials.js";
import { disruptedNodes, nodes, phaseOf, type Node } from "../counting/nodes.js";
import { measureIn } from "../prices/pricing.js";
import { limitsOf } from "../counting/usage.js";

/** How long after a refusal the informer may still deliver the DisruptionReason that Karpenter set just before it. */
const INFORMER_LAG = 5 * SECOND;

/** The same denial, with the problem ReplacementBlocked if its pool has a node that waits for a replacement. */
export function withBlockedReplacement(view: View, denial: Denial): Denial {
  const marked = view.scan(disruptedNodes, [denial.cluster, denial.group]);
  const isBlocked = first(marked, (node) => blocks(view, denial, node)) !== undefined;
  return isBlocked ? blockingReplacement(denial, denial.time) : denial;
}

/**
 * Karpenter sets DisruptionReason only milliseconds before it creates the replacement, so the webhook is often
 * called before the informer has seen the condition. The denial then gets its problem when the condition arrives.
 */
export function deriveBlockedReplacements(draft: Draft, now: number): void {
  for (const { before, after } of draft.changes(nodes)) {
    if (!after || !awaitsReplacement(after) || (before && awaitsReplacement(before))) continue;
    // A refusal is not recorded if the last one is recent, so the record may be that much older than the refusal.
    const since = Math.max(0, now - REWRITE_AFTER - INFORMER_LAG);
    for (const denial of draft.scan(denialsByTime, [after.cluster], [after.cluster, since])) {
      const isFresh = now - (denial.replacementBlockedTime ?? 0) < REWRITE_AFTER;
      if (!isFresh && blocks(draft, denial, after)) draft.put(denials, blockingReplacement(denial, now));
    }
  }
}

/** A node that is already draining has its replacement, or needs none. */
function awaitsReplacement(node: Node): boolean {
  return node.parts.some((part) => part.disrupted) && phaseOf(node) !== "terminating";
}

/** Surge would help only if the node counts against a limit that is in the way. */
function blocks(view: View, { cluster, group, maxSurge, shortfalls }: Denial, node: Node): boolean {
  if (maxSurge !== 0 || node.shape.label(NODE_POOL) !== group || !awaitsReplacement(node)) return false;
  return shortfalls.some((shortfall) => {
    const usage = limitsOf(view, cluster, shortfall);
    return (
      usage !== undefined &&
      maySelect(usage.selector, node.shape) &&
      measureIn(view)(node.shape, shortfall.resource) > 0n
    );
  });
}
