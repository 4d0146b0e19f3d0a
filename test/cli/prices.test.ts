import assert from "node:assert/strict";
import { formatQuantity } from "../../src/model/quantity.js";
import { readPrices } from "../../src/server/prices-file.js";
import { scratchFolder } from "../support/folder.js";
import { COST } from "../support/prices.js";
import { quorate } from "../support/service.js";

const termsOf = (USD) => ({
  "S.T": { priceDimensions: { "S.T.R": { unit: "Hrs", pricePerUnit: { USD } } } },
});

function aProduct(instanceType, price, { productFamily = "Compute Instance", ...more } = {}) {
  const attributes = {
    instanceType,
    regionCode: "us-east-1",
    locationType: "AWS Region",
    operatingSystem: "Linux",
    preInstalledSw: "NA",
    licenseModel: "No License required",
    tenancy: "Shared",
    capacitystatus: "Used",
    marketoption: "OnDemand",
    ...more,
  };
  const terms = { OnDemand: termsOf(price), Reserved: termsOf("99") };
  return JSON.stringify({ product: { productFamily, attributes }, terms });
}

const aSpotPrice = (AvailabilityZone, SpotPrice, ProductDescription = "Linux/UNIX") => ({
  InstanceType: "m5.large",
  AvailabilityZone,
  SpotPrice,
  ProductDescription,
});

const aMeter = (retailPrice, more) => ({
  currencyCode: "EUR",
  retailPrice,
  armRegionName: "westeurope",
  armSkuName: "Standard_D2s_v5",
  productName: "Virtual Machines Dsv5 Series",
  skuName: "D2s v5",
  meterName: "D2s v5",
  serviceName: "Virtual Machines",
  unitOfMeasure: "1 Hour",
  type: "Consumption",
  ...more,
});

describe("quorate prices", () => {
  const folder = scratchFolder();
  const run = (pages, ...flags) =>
    quorate(["prices", ...pages.flatMap((page, at) => ["-f", folder.write(`${at}.json`, page)]), ...flags]);

  async function listed({ stdout, stderr }) {
    assert.notEqual(stdout, "", stderr);
    const { currency, prices } = await readPrices(Buffer.from(stdout), "prices.yaml");
    return prices.map(
      ({ instanceType, region, capacityType = "both", hourly }) =>
        `${instanceType} ${region} ${capacityType} ${formatQuantity(hourly, COST)} ${currency}`,
    );
  }

  it("takes EC2's plain Linux prices, and the highest spot price of each region", async () => {
    const others = [
      { operatingSystem: "Windows" },
      { operatingSystem: "RHEL" },
      { preInstalledSw: "SQL Ent" },
      { licenseModel: "Bring your own license" },
      { tenancy: "Dedicated" },
      { tenancy: "Host", productFamily: "Dedicated Host" },
      { capacitystatus: "UnusedCapacityReservation" },
      { marketoption: "CapacityBlock" },
      { locationType: "AWS Local Zone" },
    ];
    const PriceList = [
      aProduct("m5.large", "0.0960000000"),
      aProduct("m5.metal", "4.6", { productFamily: "Compute Instance (bare metal)", tenancy: "Dedicated" }),
      aProduct("unsold.large", "0.0000000000"),
      ...others.map((other) => aProduct("m5.large", "9", other)),
    ];
    const SpotPriceHistory = [
      aSpotPrice("us-east-1a", "0.030000"),
      aSpotPrice("us-east-1b", "0.041000", "Linux/UNIX (Amazon VPC)"),
      aSpotPrice("us-east-1a", "0.035000"),
      aSpotPrice("us-gov-west-1a", "0.050000"),
      aSpotPrice("us-east-1a", "9", "SUSE Linux"),
      aSpotPrice("us-east-1-bos-1a", "9"),
    ];
    const result = await run([{ PriceList }, { SpotPriceHistory, NextToken: "" }]);
    assert.deepEqual(await listed(result), [
      "m5.large us-east-1 both 0.096 USD",
      "m5.large us-east-1 spot 0.041 USD",
      "m5.large us-gov-west-1 spot 0.05 USD",
      "m5.metal us-east-1 both 4.6 USD",
    ]);
    assert.equal(result.stderr, "");
  });

  it("takes Azure's, with an exact discount, and says when pages are missing", async () => {
    const others = [
      { productName: "Virtual Machines Dsv5 Series Windows" },
      { productName: "Dsv5 Series Cloud Services" },
      { meterName: "D2s v5 Low Priority" },
      { type: "Reservation" },
      { type: "DevTestConsumption" },
      { serviceName: "Storage" },
      { armSkuName: "" },
    ];
    const Items = [
      aMeter(0.115),
      aMeter(0.011, { skuName: "D2s v5 Spot" }),
      ...others.map((other) => aMeter(9, other)),
    ];
    const result = await run([{ Items, NextPageLink: "https://example.com/2" }], "--discount", "12.5");
    assert.deepEqual(await listed(result), [
      "Standard_D2s_v5 westeurope both 0.100625 EUR",
      "Standard_D2s_v5 westeurope spot 0.009625 EUR",
    ]);
    assert.match(result.stderr, /every page has a NextPageLink/);
  });

  const spot = (price) => ({ SpotPriceHistory: [aSpotPrice("us-east-1a", price)] });
  for (const [pages, complaint, ...flags] of [
    [[spot("1"), { Items: [aMeter(1)] }], /1.json:1: currency: "EUR" follows prices in USD/],
    [[spot("1"), { InstanceTypes: [] }], /1.json:1: is not the whole answer/],
    [[spot("free")], /0.json:1: SpotPriceHistory\[0\].SpotPrice: "free" is not a price/],
    [[spot("0")], /found no hourly price/],
    [[spot("1")], /a percentage below 100/, "--discount", "100"],
  ])
    it(`prints nothing but ${complaint.source}`, async () => {
      const { code, stdout, stderr } = await run(pages, ...flags);
      assert.match(stderr, complaint);
      assert.deepEqual([code, stdout], [2, ""]);
    });
});
