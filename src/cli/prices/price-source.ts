import type { Field } from "../../kube/fields.js";
import type { ListedPrice } from "../../quota/prices/price-list.js";

/**
 * An on-demand price has no `capacityType`, so that it also covers a spot machine whose own price is not listed.
 * Otherwise a claim that may be either would have no price.
 */
export interface CloudPrice extends ListedPrice {
  readonly capacityType?: "spot";
  readonly currency: string;
}

/** The format in which a cloud gives its prices. */
export interface PriceSource {
  /** The key of the answer's list. */
  readonly items: string;
  /** The key that has a value if more pages follow. */
  readonly next: string;
  /** Empty for what is not a plain Linux machine by the hour. What is wrong is left in the item's complaints. */
  readonly pricesIn: (item: Field) => CloudPrice[];
}
