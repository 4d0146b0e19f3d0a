import { parseQuantity } from "../../src/model/quantity.js";
import { setPrices } from "../../src/quota/prices/price-list.js";

export const COST = "quorate.dev/hourly-cost";

/** A price is `[instanceType, hourly, { capacityType, region }]`, and a rate `[matchLabels, hourly]`. */
export function listPrices({ ledger }, prices, rates = []) {
  const exact = (amount) => parseQuantity(String(amount));
  const list = {
    currency: "USD",
    prices: prices.map(([instanceType, hourly, more]) => ({ instanceType, hourly: exact(hourly), ...more })),
    rates: rates.map(([labels, hourly]) => ({
      selector: Object.entries(labels).map(([key, value]) => ({ key, operator: "In", values: [value] })),
      hourly: new Map(Object.entries(hourly).map(([resource, amount]) => [resource, exact(amount)])),
    })),
  };
  return ledger.submit(setPrices(list), "test");
}
