// What the admission of NodeClaims and of Cluster API scale-ups share: the result, and the words of a refusal.
import type { Problem } from "../../model/problem.js";
import { formatQuantity } from "../../model/quantity.js";
import { type View } from "../../model/records.js";
import { SECOND } from "../../model/limits.js";
import { amountOf, type Resources } from "../../model/resources.js";
import type { Shape } from "../../model/shape.js";
import { describeShortfall } from "../../model/wording.js";
import type { ClusterId } from "../clusters/clusters.js";
import { requireNothingUnsettled } from "./decision.js";
import { REPLACEMENT_BLOCKED, type Denial } from "./denials.js";
import type { Shortfall } from "../reservations/reservations.js";
import { limitsSelecting } from "../counting/selecting.js";
import { limitsOf } from "../counting/usage.js";

/** How long room is held for an admitted object. It may never be stored, since a later webhook can refuse it. */
export const ADMISSION_TTL = 30 * SECOND;

const MOST_REASONS = 5;

export interface Ruling {
  /** Why the object is refused. Undefined if it is admitted. */
  readonly refusal?: string;
  readonly warnings: readonly string[];
  /** What is recorded for `quorate why`. */
  readonly denial?: Denial;
  /** The id of the reservation, if a new one was made. */
  readonly hold?: string;
}

export const ADMITTED: Ruling = { warnings: [] };

/** Whether any quota may select such a node. Throws if that depends on an inherited quota that is still pending. */
export function mayBeLimited(view: View, cluster: ClusterId, shape: Shape): boolean {
  requireNothingUnsettled(view, cluster, [{ shape }]);
  return limitsSelecting(view, cluster)(shape).length > 0;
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
  const usage = limitsOf(view, cluster, shortfall);
  const of = (amounts: Resources) => amountOf(amounts, shortfall.resource);
  return describeShortfall(
    shortfall,
    formatQuantity,
    usage && { used: of(usage.used), reserved: of(usage.reserved) },
  );
}
