// The parts that a quota's limits and a share's guarantee have in common.
import { fields, labelsCodec } from "../../model/codec.js";
import { checkQualifiedName, HOURLY_COST } from "../../model/names.js";
import { ONE, parseQuantity, type Quantity } from "../../model/quantity.js";
import type { Resources } from "../../model/resources.js";
import type { WrittenSelector } from "../../model/selector.js";
import { quote, sortedEntries } from "../../model/text.js";

export const selectorCodec = fields<WrittenSelector>({ matchLabels: labelsCodec });

/** Leaves out the amounts that are wrong, and adds those to `complaints`. */
export function parseAmounts(
  written: ReadonlyMap<string, string>,
  field: string,
  complaints: string[],
): Resources {
  const amounts = new Map<string, Quantity>();
  for (const [resource, text] of sortedEntries(written)) {
    const badName = checkQualifiedName(resource);
    const amount = parseQuantity(text);
    if (badName) complaints.push(`${field}: ${badName}`);
    else if (typeof amount !== "bigint") complaints.push(`${field}.${resource}: ${amount.complaint}`);
    else if (resource === HOURLY_COST && amount < 0n)
      complaints.push(`${field}.${resource}: must not be negative`);
    else if (resource !== HOURLY_COST && (amount < 0n || amount % ONE !== 0n))
      complaints.push(`${field}.${resource}: ${quote(text)} is not a whole number of zero or more`);
    else amounts.set(resource, amount);
  }
  return amounts;
}
