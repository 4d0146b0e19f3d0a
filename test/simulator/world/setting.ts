// What is fixed when a history begins. A world is small, so that its few machines keep running into each other.
import { FAMILY_KEYS, familyOf, GPU, isFixed, MODELS, TEAM, TEAMS } from "./cloud.js";
import { TYPE, typeOf, WATTS, ZONE, ZONES } from "./cloud.js";

const LIMITS = {
  nodes: [2, 3, 4, 6],
  cpu: [10, 16, 24, 40],
  memory: [65536, 126000, 200000],
  [GPU]: [2, 4, 8],
  [WATTS]: [160, 400],
};

export function chooseSetting(dice) {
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
  const groups = (autoscaler, prefix) =>
    (autoscalers.includes(autoscaler) ? dice.upTo(2, fixed) : []).map((model, index) => ({
      name: `${prefix}${index + 1}`,
      ...choosePlace(dice, [model]),
    }));
  return {
    ...setting,
    quotas: (dice.oneIn(2) ? ["q1"] : ["q1", "q2"]).map((name) => chooseQuota(dice, setting, name)),
    proxyGroups: groups("proxy", "asg"),
    deployments: groups("clusterApi", "md").map((group) => ({
      ...group,
      sizedBy: dice.pick(["annotations", "template", "template and outdated annotations", "type", "nodes"]),
      declaresLabels: dice.oneIn(2),
    })),
    lastAsk: choosePlace(dice, fixed),
  };
}

export function choosePlace(dice, models) {
  return { model: dice.pick(models), zone: dice.pick(ZONES), team: dice.pick([...TEAMS, undefined]) };
}

function chooseQuota(dice, setting, name) {
  const resources = ["nodes", "cpu", "cpu", "memory"];
  if (setting.models.some((model) => MODELS[model].gpus > 0)) resources.push(GPU, GPU, GPU);
  if (setting.catalogue.length > 0 && dice.oneIn(3)) resources.push(WATTS);
  const limits = dice.upTo(2, resources).map((resource) => [resource, chooseLimit(dice, resource)]);
  return { name, terms: chooseTerms(dice, setting), limits: Object.fromEntries(limits) };
}

export const chooseLimit = (dice, resource) => dice.pick(LIMITS[resource]);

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
