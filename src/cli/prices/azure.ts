// A page of Azure's Retail Prices API.
import { checkLabelValue } from "../../model/names.js";
import { parseLabelValue, parseMoney } from "../../server/prices-file.js";
import type { PriceSource } from "./price-source.js";

/** These are sold under the same service, and mostly under the same `armSkuName`, as a Linux machine. */
const OTHER_PRODUCTS = /\bWin(dows)?\b|Cloud ?Services|Dedicated ?Host/i;

export const AZURE: PriceSource = {
  items: "Items",
  next: "NextPageLink",
  pricesIn(item) {
    const text = (key: string) => item.at(key).text();
    const [instanceType, meter] = [text("armSkuName"), `${text("skuName")} ${text("meterName")}`];
    const isPlainLinux =
      text("serviceName") === "Virtual Machines" &&
      // A reservation's price is for its whole term, although its unit is "1 Hour" too.
      text("type") === "Consumption" &&
      text("unitOfMeasure") === "1 Hour" &&
      !OTHER_PRODUCTS.test(text("productName")) &&
      !meter.includes("Low Priority");
    // Some meters name no size that a node could have as its label.
    if (!isPlainLinux || instanceType === "" || checkLabelValue(instanceType)) return [];
    return [
      {
        instanceType,
        ...(/\bSpot\b/.test(meter) && { capacityType: "spot" }),
        region: parseLabelValue(item.at("armRegionName")),
        currency: text("currencyCode"),
        hourly: parseMoney(item.at("retailPrice")),
      },
    ];
  },
};
