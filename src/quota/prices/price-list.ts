// The operator's prices, from `--prices`.
import { fields, listOf, quantityCodec, resourcesCodec } from "../../model/codec.js";
import type { Quantity } from "../../model/quantity.js";
import { putOrRemove, type Command, type Table } from "../../model/records.js";
import type { Resources } from "../../model/resources.js";
import type { Selector } from "../../model/selector.js";

export type CapacityType = "spot" | "on-demand";

export interface ListedPrice {
  readonly instanceType: string;
  /** Left out, the price is for both. */
  readonly capacityType?: CapacityType;
  readonly region?: string;
  readonly hourly: Quantity;
}

/** For nodes that no listed price covers. */
export interface Rate {
  /** Never on the hostname, since nodes are priced by their shape. */
  readonly selector: Selector;
  /** For one of each resource, or for a GiB of those that are measured in bytes. */
  readonly hourly: Resources;
}

export interface PriceList {
  /** An ISO 4217 code, such as "USD". */
  readonly currency: string;
  readonly prices: readonly ListedPrice[];
  readonly rates: readonly Rate[];
}

/** There is at most one record, so that all prices change in one commit. */
export const priceLists: Table<PriceList> = {
  kind: "price-list",
  codec: fields<PriceList>({
    prices: listOf(
      fields<ListedPrice>({ hourly: quantityCodec, capacityType: "optional", region: "optional" }),
    ),
    rates: listOf(fields<Rate>({ hourly: resourcesCodec })),
  }),
  key: () => [],
};

/** The same commit recounts every quota that limits cost. */
export function setPrices(list: PriceList | undefined): Command<void> {
  return (draft) => putOrRemove(draft, priceLists, [], list);
}
