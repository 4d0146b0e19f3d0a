// The price list, and what a machine truly costs by it. Money is in millionths of a dollar, so sums are exact.
import { familyOf, GPU, isSpot, REGION, REGIONS, TEAM, TEAMS, TYPE, typeOf, ZONE } from "./cloud.js";

/** Only the greedy caller's machines have this resource and label, so that it can ask for any amount of money. */
export const CREDITS = "example.com/credits";
export const GREEDY = { "example.com/greedy": "true" };
export const GREEDY_RATE = { labels: GREEDY, hourly: { [CREDITS]: 1 } };

const AMOUNTS = [300_000, 550_000, 1_000_000, 1_250_000, 2_100_000];
/** Memory is by the GiB, and this makes a MiB cost a whole number. */
const RATES = [{ cpu: 100_000 }, { nodes: 700_000 }, { cpu: 50_000, memory: 10_240, [GPU]: 400_000 }];

/** Any entry may be the dearer, and a type may have no price in some places, or in any. */
export function choosePrices(dice, { models, familyKey }) {
  const listed = [];
  for (const instanceType of new Set(models.map(typeOf))) {
    const add = (where) => listed.push({ instanceType, ...where, hourly: dice.pick(AMOUNTS) });
    if (!dice.oneIn(5)) add({});
    for (const capacityType of [undefined, "spot", "on-demand"])
      for (const region of [undefined, ...REGIONS])
        if ((capacityType || region) && dice.oneIn(5)) add({ capacityType, region });
  }
  const selectors = [
    { [TEAM]: dice.pick(TEAMS) },
    { [REGION]: dice.pick(REGIONS) },
    { [familyKey]: familyOf(dice.pick(models)) },
    {},
  ];
  const rates = selectors.filter(() => dice.oneIn(4)).map((labels) => ({ labels, hourly: dice.pick(RATES) }));
  return { listed, rates };
}

/** Undefined if the machine has no price. */
export function priceOf({ labels, size }, { listed, rates }, setting) {
  const facts = { capacityType: isSpot(labels, setting) ? "spot" : "on-demand", region: labels[REGION] };
  const named = (entry) => Object.keys(facts).filter((fact) => entry[fact]);
  const matching = listed.filter(
    (entry) =>
      entry.instanceType === labels[TYPE] && named(entry).every((fact) => entry[fact] === facts[fact]),
  );
  for (const count of [2, 1, 0]) {
    const tied = matching.filter((entry) => named(entry).length === count);
    if (tied.length > 0) return Math.max(...tied.map(({ hourly }) => hourly));
  }
  const rate = [GREEDY_RATE, ...rates].find((each) =>
    Object.entries(each.labels).every(([key, value]) => labels[key] === value),
  );
  if (!rate) return undefined;
  let price = 0;
  for (const [resource, hourly] of Object.entries(rate.hourly))
    price += (hourly * (size[resource] ?? 0)) / (resource === "memory" ? 1024 : 1);
  return price;
}

/** The labels on which a price may depend. A zone's name tells the region of a listed price. */
export function priceKeys({ rates }, { market }) {
  return [TYPE, ZONE, market.key, ...rates.flatMap(({ labels }) => Object.keys(labels))];
}
