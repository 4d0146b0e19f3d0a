import type { Problem } from "../../model/problem.js";
import { formatQuantity } from "../../model/quantity.js";
import { type View } from "../../model/records.js";
import { SECOND } from "../../model/limits.js";
import { amountOf } from "../../model/resources.js";
import { maySelect } from "../../model/selector.js";
import type { Shape } from "../../model/shape.js";
import { quote } from "../../model/text.js";
import type { ClusterId } from "../clusters/clusters.js";
import { requireNothingUnsettled } from "./decision.js";
import { REPLACEMENT_BLOCKED, type Denial } from "./denials.js";
import type { Shortfall } from "../reservations/reservations.js";
import { limitsOf, limitsOver } from "../counting/usage.js";

/** An admitted object may never be stored, since a later webhook can refuse it. */
export const ADMISSION_TTL = 30 * SECOND;

const MOST_REASONS = 5;

/** What admission makes of an object that would add nodes. */
export interface Ruling {
  /** Why it may not be stored. */
  readonly refusal?: string;
  readonly warnings: readonly string[];
  /** What the operator should be able to find out later. */
  readonly denial?: Denial;
}

export const ADMITTED: Ruling = { warnings: [] };

/** Throws if a quota that is still being judged may select such a node. */
export function mayBeLimited(view: View, cluster: ClusterId, shape: Shape): boolean {
  requireNothingUnsettled(view, cluster, [{ shape }]);
  return limitsOver(view, cluster).some(({ selector }) => maySelect(selector, shape));
}

export function refused(view: View, denial: Denial): Ruling {
  const { problems = [] } = denial;
  // A blocked replacement follows from the shortfalls, so it is said after them.
  const isEffect = ({ reason }: Problem) => reason === REPLACEMENT_BLOCKED.reason;
  const reasons = [
    ...problems.filter((each) => !isEffect(each)).map(({ message }) => message),
    ...denial.shortfalls.map((shortfall) => inWords(view, denial.cluster, shortfall)),
    ...problems.filter(isEffect).map(({ message }) => message),
  ];
  const more = reasons.length > MOST_REASONS ? [`and ${reasons.length - MOST_REASONS} more`] : [];
  return { refusal: [...reasons.slice(0, MOST_REASONS), ...more].join("; "), warnings: [], denial };
}

function inWords(view: View, cluster: ClusterId, shortfall: Shortfall): string {
  const { quota, resource, limit, needed } = shortfall;
  const usage = limitsOf(view, cluster, shortfall);
  const amount = (quantity: bigint) => formatQuantity(quantity, resource);
  const [used, reserved] = [usage?.used, usage?.reserved].map((each) =>
    amount(amountOf(each ?? new Map(), resource)),
  );
  return `quota ${quote(quota)} allows ${amount(limit)} ${resource}: ${used ?? ""} used, ${reserved ?? ""} reserved, ${amount(needed)} more asked for`;
}
