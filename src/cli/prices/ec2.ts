// What `aws pricing get-products` and `aws ec2 describe-spot-price-history` print.
import { Field } from "../../kube/fields.js";
import { parseLabelValue, parseMoney } from "../../server/prices-file.js";
import type { PriceSource } from "./price-source.js";

/** Leaves out licensed software, capacity reservations, Capacity Blocks, Local Zones and Outposts. */
const PLAIN_LINUX = Object.entries({
  operatingSystem: "Linux",
  preInstalledSw: "NA",
  licenseModel: "No License required",
  capacitystatus: "Used",
  marketoption: "OnDemand",
  locationType: "AWS Region",
});

export const EC2_ON_DEMAND: PriceSource = {
  items: "PriceList",
  next: "NextToken",
  pricesIn(item) {
    const offer = unpacked(item);
    const attributes = offer.at("product").at("attributes");
    const [family, tenancy] = [
      offer.at("product").at("productFamily").text(),
      attributes.at("tenancy").text(),
    ];
    // A bare-metal machine has its host to itself, so its ordinary price may be listed as dedicated.
    const isOrdinary =
      family === "Compute Instance (bare metal)"
        ? tenancy === "Shared" || tenancy === "Dedicated"
        : family === "Compute Instance" && tenancy === "Shared";
    const isPlain = PLAIN_LINUX.every(([key, value]) => (attributes.at(key).value ?? value) === value);
    if (!isOrdinary || !isPlain) return [];

    const instanceType = parseLabelValue(attributes.at("instanceType"));
    const region = parseLabelValue(attributes.at("regionCode"));
    return valuesOf(offer.at("terms").at("OnDemand"))
      .flatMap((term) => valuesOf(term.at("priceDimensions")))
      .filter((dimension) => dimension.at("unit").text() === "Hrs")
      .flatMap((dimension) => dimension.at("pricePerUnit").entries())
      .map(([currency, amount]) => ({ instanceType, region, currency, hourly: parseMoney(amount) }));
  },
};

/** Each product is JSON within a string. Its prices are strings too, so JSON.parse loses no digit. */
function unpacked(item: Field): Field {
  if (typeof item.value !== "string") return item;
  try {
    return new Field(JSON.parse(item.value), item.complaints);
  } catch {
    item.complain("is not a product in JSON");
    return new Field({});
  }
}

function valuesOf(map: Field): Field[] {
  return map.entries().map(([, value]) => value);
}

export const EC2_SPOT: PriceSource = {
  items: "SpotPriceHistory",
  next: "NextToken",
  pricesIn(item) {
    const isLinux = item.at("ProductDescription").text().startsWith("Linux/UNIX");
    // A Local Zone, such as us-west-2-lax-1a, has prices of its own that are not its region's.
    const [, region] = /^([a-z-]+-\d+)[a-z]$/.exec(parseLabelValue(item.at("AvailabilityZone"))) ?? [];
    if (!isLinux || region === undefined) return [];
    const [instanceType, hourly] = [
      parseLabelValue(item.at("InstanceType")),
      parseMoney(item.at("SpotPrice")),
    ];
    // The answer names no currency. China's regions are billed in yuan, and all others in dollars.
    const currency = region.startsWith("cn-") ? "CNY" : "USD";
    return [{ instanceType, capacityType: "spot", region, currency, hourly }];
  },
};
