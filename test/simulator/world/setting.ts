// What is fixed when a history begins. A world is small, so that its few machines keep running into each other.
import { COST, FAMILY_KEYS, familyOf, GPU, isFixed, MARKETS, MODELS, TEAM, TEAMS } from "./cloud.js";
import { TYPE, typeOf, WATTS, ZONE, ZONES } from "./cloud.js";
import { ENVS, INVENTORIES } from "./cluster.js";
import { choosePrices } from "./prices.js";

const LIMITS = {
  nodes: [2, 3, 4, 6],
  cpu: [10, 16, 24, 40],
  memory: [65536, 126000, 200000],
  [GPU]: [2, 4, 8],
  [WATTS]: [160, 400],
  [COST]: [2e6, 3e6, 5e6, 8e6],
};

/** A quarter of histories have several clusters, and a quarter have prices, unless `always` names that part. */
export function chooseSetting(dice, always = []) {
  const has = (part) => dice.oneIn(4) || always.includes(part);
  const models = dice.upTo(3, Object.keys(MODELS));
  if (!models.some(isFixed)) models.push("large");
  const fixed = models.filter(isFixed);
  const autoscalers = dice.upTo(2, ["callers", "callers", "karpenter", "clusterApi", "proxy"]);
  const setting = {
    models,
    autoscalers,
    catalogue: dice.oneIn(2) ? fixed : dice.some(fixed),
    familyKey: dice.pick(FAMILY_KEYS),
    devices: dice.pick(["a plug-in", "a plug-in", "a plug-in", "time-slicing", "slices", "both"]),
    maxSurge: dice.pick([0, 0, 1, 1, 2]),
  };
  const clusters = chooseClusters(dice, has("fleet"), autoscalers.includes("clusterApi"));
  if (has("prices")) {
    setting.market = autoscalers.includes("karpenter") ? MARKETS[0] : dice.pick(MARKETS);
    setting.prices = choosePrices(dice, setting);
  }
  setting.clusters = clusters;
  const groups = (autoscaler, prefix) =>
    (autoscalers.includes(autoscaler) ? dice.upTo(2, fixed) : []).map((model, index) => ({
      name: `${prefix}${index + 1}`,
      ...choosePlace(dice, [model]),
    }));
  return {
    ...setting,
    quotas: (dice.oneIn(2) ? ["q1"] : ["q1", "q2"]).map((name) => chooseQuota(dice, setting, name)),
    proxyGroups: groups("proxy", "asg").map((group) => ({ ...group, in: dice.pick(clusters).name })),
    deployments: groups("clusterApi", "md").map((group) => ({
      ...group,
      sizedBy: dice.pick(["annotations", "template", "template and outdated annotations", "type", "nodes"]),
      declaresLabels: dice.oneIn(2),
    })),
    lastAsk: choosePlace(dice, fixed),
  };
}

/** The first has the Cluster API groups, if there are any, and is then a member. */
function chooseClusters(dice, isFleet, hasClusterApi) {
  const listing = hasClusterApi ? { inventory: "eu", env: "prod", byClusterApi: true } : chooseListing(dice);
  const north = { name: "north", listing };
  if (!isFleet) return [hasClusterApi ? north : { name: "hub" }];
  const south = { name: "south", listing: chooseListing(dice), unread: dice.oneIn(8) };
  return [north, south, ...(dice.oneIn(4) ? [{ name: "hub" }] : [])];
}

export const chooseListing = (dice) => ({
  inventory: dice.pick(INVENTORIES),
  env: dice.pick(["prod", ...ENVS]),
});

export function choosePlace(dice, models) {
  return {
    model: dice.pick(models),
    zone: dice.pick(ZONES),
    team: dice.pick([...TEAMS, undefined]),
    spot: dice.oneIn(2),
  };
}

function chooseQuota(dice, setting, name) {
  const resources = ["nodes", "cpu", "cpu", "memory"];
  if (setting.models.some((model) => MODELS[model].gpus > 0)) resources.push(GPU, GPU, GPU);
  if (setting.catalogue.length > 0 && dice.oneIn(3)) resources.push(WATTS);
  const limited = dice.upTo(2, resources);
  if (setting.prices && (name === "q1" || dice.oneIn(2))) limited[0] = COST;
  const isFleets = setting.clusters.length > 1 && (name === "q1" || dice.oneIn(2));
  const limits = Object.fromEntries(
    limited.map((resource) => [resource, chooseLimit(dice, resource, isFleets)]),
  );
  const scope = isFleets
    ? chooseFleetParts(dice, setting, limits)
    : { cluster: dice.pick(setting.clusters).name };
  // A quota that selects few machines would seldom have any in two clusters.
  return { name, terms: isFleets && dice.oneIn(2) ? [] : chooseTerms(dice, setting), limits, ...scope };
}

/** Only a FleetQuota can limit cost to a fraction. */
export function chooseLimit(dice, resource, isFleets) {
  return dice.pick(LIMITS[resource]) + (resource === COST && isFleets ? dice.pick([0, 250_000]) : 0);
}

export function chooseFleetParts(dice, setting, limits) {
  const shares = ["s1", "s2"].slice(0, dice.between(0, 2)).map((name) => {
    const part = dice.pick([0.25, 0.5, 0.5]);
    const guaranteed = dice
      .upTo(2, Object.keys(limits))
      .map((each) => [each, Math.floor(limits[each] * part)]);
    return {
      name,
      clusters: dice.oneIn(2) ? chooseCoverage(dice) : {},
      terms: chooseTerms(dice, setting),
      guaranteed: Object.fromEntries(guaranteed),
    };
  });
  return { clusters: dice.oneIn(2) ? chooseCoverage(dice) : {}, shares, requireCurrent: dice.oneIn(5) };
}

function chooseCoverage(dice) {
  const parts = [{ inventories: dice.upTo(3, INVENTORIES) }, { inSet: true }, { env: "prod" }];
  return Object.assign({}, ...dice.upTo(dice.between(1, 2), parts));
}

export function chooseTerms(dice, { models, familyKey }) {
  const choices = [
    [ZONE, ZONES],
    [TEAM, TEAMS],
    [TEAM, TEAMS],
    [familyKey, models.map(familyOf)],
    [TYPE, models.map(typeOf)],
  ];
  const count = dice.pick([0, 0, 1, 1, 1, 2]);
  return [...new Map(dice.upTo(count, choices))].map(([key, values]) => ({
    key,
    operator: dice.oneIn(5) ? "NotIn" : "In",
    values: [dice.pick(values)],
  }));
}
