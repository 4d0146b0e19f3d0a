// The phrases that stories are made of.
import { COST, MARKETS, quantity, TEAM, TYPE, typeOf, ZONE } from "./world/cloud.js";

const short = (key) => key.split("/").at(-1);

export const listOf = (items, word = "and") =>
  items.length > 1 ? `${items.slice(0, -1).join(", ")} ${word} ${items.at(-1)}` : items.join("");

export const amount = (resource, number) => `${quantity(resource, number)} ${short(resource)}`;

export function machineWords({ labels, size }) {
  const cpus = labels[TYPE] === "e.flex" ? ` with ${size.cpu} CPUs` : "";
  const spot = MARKETS.some((market) => labels[market.key] === market.spot) ? "spot " : "";
  return `${spot}${labels[TYPE]}${cpus} in zone ${labels[ZONE]}${labels[TEAM] ? ` for team ${labels[TEAM]}` : ""}`;
}

export function outcomeWords(machines) {
  if (machines.length === 0) return "It gets nothing.";
  return `It gets ${listOf(machines.map((each) => `${each.name} (${machineWords(each)})`))}.`;
}

export function shapeWords({ labels, capacity, undecidedLabels = [] }) {
  const terms = [
    ...Object.entries(labels).map(([key, value]) => `${short(key)}=${value}`),
    ...undecidedLabels.map(({ key, values }) => `${short(key)}=${values.join("|") || "any"}`),
    ...Object.entries(capacity).map(([resource, text]) => `${text} ${short(resource)}`),
  ];
  return `{${terms.join(", ")}}`;
}

const amountsWords = (amounts) =>
  listOf(Object.entries(amounts).map(([resource, each]) => amount(resource, each)));

function scopeWords({ terms, cluster, clusters: { inventories, inSet, env } = {} }) {
  const clusters = [
    inventories && `of ${listOf(inventories, "or")}`,
    inSet && "in the set",
    env && `with env=${env}`,
  ];
  const where = terms.map(
    ({ key, operator, values }) => `${key} is ${operator === "In" ? "" : "not "}${values}`,
  );
  const within =
    cluster ?? (clusters.some(Boolean) ? `clusters ${listOf(clusters.filter(Boolean))}` : "all clusters");
  return `in ${within}${where.length > 0 ? ` where ${listOf(where)}` : ""}`;
}

export function quotaWords(quota) {
  const { name, limits, shares = [], requireCurrent } = quota;
  return [
    `Quota ${name} allows ${amountsWords(limits)} ${scopeWords(quota)}${requireCurrent ? ", while all are current" : ""}.`,
    ...shares.map(
      (share) => `Its share ${share.name} has ${amountsWords(share.guaranteed)} ${scopeWords(share)}.`,
    ),
  ].join(" ");
}

export function priceWords({ listed, rates }) {
  const money = (hourly) => `$${quantity(COST, hourly)}`;
  const entries = listed.map(({ instanceType, capacityType, region, hourly }) =>
    [instanceType, capacityType, region, money(hourly)].filter(Boolean).join(" "),
  );
  const rated = rates.map(({ labels, hourly }) => {
    const parts = Object.entries(hourly).map(([resource, each]) => `${money(each)} by ${short(resource)}`);
    return `${shapeWords({ labels, capacity: {} })} at ${parts.join(" + ")}`;
  });
  return `The price list has ${listOf([...entries, ...rated]) || "nothing"}.`;
}

export function settingWords(setting) {
  const { quotas, catalogue, devices, maxSurge, deployments, proxyGroups, clusters, prices } = setting;
  const place = ({ model, zone, team, spot }) =>
    `${prices && spot ? "spot " : ""}${typeOf(model)} in zone ${zone}${team ? ` for team ${team}` : ""}`;
  const members = clusters.length > 1 ? clusters.filter(({ listing }) => listing) : [];
  return [
    ...members.map(
      ({ name, listing, unread }) =>
        `Member ${name} is in ${listing.inventory} with env=${listing.env}${unread ? ", and unread" : ""}.`,
    ),
    ...quotas.map(quotaWords),
    ...(prices ? [priceWords(prices)] : []),
    `The catalogue has ${listOf(catalogue.map(typeOf)) || "nothing"}.`,
    ...(devices === "a plug-in"
      ? []
      : [`GPUs are published by ${devices.replace("both", "slices and a plug-in")}.`]),
    ...(maxSurge > 0 ? [`The surge is ${maxSurge}.`] : []),
    ...proxyGroups.map((group) => `The provider's group ${group.name} makes ${place(group)}.`),
    ...deployments.map(
      (group) =>
        `MachineDeployment ${group.name} makes ${place(group)}, is sized by its ${group.sizedBy}, ` +
        `and ${group.declaresLabels ? "declares its" : "declares no"} labels.`,
    ),
  ];
}
