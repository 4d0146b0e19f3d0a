// The phrases that stories are made of.
import { quantity, TEAM, TYPE, typeOf, ZONE } from "./world/cloud.js";

const short = (key) => key.split("/").at(-1);

export const listOf = (items, word = "and") =>
  items.length > 1 ? `${items.slice(0, -1).join(", ")} ${word} ${items.at(-1)}` : items.join("");

export const amount = (resource, number) => `${quantity(resource, number)} ${short(resource)}`;

export function machineWords({ labels, size }) {
  const cpus = labels[TYPE] === "e.flex" ? ` with ${size.cpu} CPUs` : "";
  return `${labels[TYPE]}${cpus} in zone ${labels[ZONE]}${labels[TEAM] ? ` for team ${labels[TEAM]}` : ""}`;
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

export function quotaWords({ name, terms, limits }) {
  const allowed = listOf(Object.entries(limits).map(([resource, limit]) => amount(resource, limit)));
  const where = terms.map(
    ({ key, operator, values }) => `${key} is ${operator === "In" ? "" : "not "}${values}`,
  );
  return `Quota ${name} allows ${allowed}${where.length > 0 ? ` where ${listOf(where)}` : ""}.`;
}

export function settingWords({ quotas, catalogue, devices, maxSurge, deployments, proxyGroups }) {
  const place = ({ model, zone, team }) =>
    `${typeOf(model)} in zone ${zone}${team ? ` for team ${team}` : ""}`;
  return [
    ...quotas.map(quotaWords),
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
