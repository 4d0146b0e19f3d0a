// A CapacityQuota's spec as it was written, and how it is parsed into a selector and limits.
import { fields, labelsCodec } from "../../model/codec.js";
import { checkQualifiedName } from "../../model/names.js";
import { ONE, parseQuantity, type Quantity } from "../../model/quantity.js";
import type { Resources } from "../../model/resources.js";
import { formatSelector } from "../../model/selector-text.js";
import { parseSelector, type Selector, type WrittenSelector } from "../../model/selector.js";
import { quote, sortedEntries } from "../../model/text.js";

const MOST_LIMITS = 20;

/** A quota's spec as it was written. A malformed one is stored too, so that it can be shown. */
export interface QuotaSpec {
  readonly selector: WrittenSelector;
  readonly limits: ReadonlyMap<string, string>;
  /** Errors found while reading the object, such as a misspelt key. */
  readonly flaws: readonly string[];
}

export const specCodec = fields<QuotaSpec>({
  selector: fields<WrittenSelector>({ matchLabels: labelsCodec }),
  limits: labelsCodec,
});

/** The selector and limits may be used only if there are no errors. */
export function parseSpec(spec: QuotaSpec): { selector: Selector; limits: Resources; complaints: string[] } {
  const { selector, complaints: ofSelector } = parseSelector(spec.selector, "selector");
  const complaints = [...spec.flaws, ...ofSelector];
  if (spec.limits.size > MOST_LIMITS) {
    complaints.push(`limits.resources: ${spec.limits.size} limits are given, and the most is ${MOST_LIMITS}`);
  }

  const limits = new Map<string, Quantity>();
  for (const [resource, text] of sortedEntries(spec.limits)) {
    const badName = checkQualifiedName(resource);
    const limit = parseQuantity(text);
    const field = `limits.resources.${resource}`;
    if (badName) complaints.push(`limits.resources: ${badName}`);
    else if (typeof limit !== "bigint") complaints.push(`${field}: ${limit.complaint}`);
    else if (limit < 0n || limit % ONE !== 0n) {
      complaints.push(`${field}: ${quote(text)} is not a whole number of zero or more`);
    } else limits.set(resource, limit);
  }
  return { selector, limits, complaints };
}

/** For a log. */
export function summaryOf({ limits, selector }: QuotaSpec): {
  limits: Record<string, string>;
  selector: string;
} {
  return { limits: Object.fromEntries(limits), selector: formatSelector(selector) };
}
