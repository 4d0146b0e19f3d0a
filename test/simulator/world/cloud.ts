// What the cloud sells, and what each machine truly is.

export const TYPE = "node.kubernetes.io/instance-type";
export const ZONE = "topology.kubernetes.io/zone";
export const REGION = "topology.kubernetes.io/region";
/** A kubelet may not set a label of this domain, so it comes late. Cluster API copies it from a Machine. */
export const TEAM = "node-restriction.kubernetes.io/team";
export const RESERVATION = "quorate.dev/reservation";
export const GPU = "nvidia.com/gpu";
/** No Node reports it. A machine has it if the catalogue says so. */
export const WATTS = "example.com/watts";
export const COST = "quorate.dev/hourly-cost";

export const REGIONS = ["east", "west"];
export const ZONES = REGIONS.map((region) => `${region}-a`);
export const TEAMS = ["red", "blue"];

/** Each provider's label for the family of an instance type. */
export const FAMILY_KEYS = [
  "karpenter.k8s.aws/instance-family",
  "eks.amazonaws.com/instance-family",
  "karpenter.azure.com/sku-family",
  "cloud.google.com/machine-family",
];

/** How Karpenter, EKS, GKE and AKS label spot machines. The last two give the others no label. */
export const MARKETS = [
  { key: "karpenter.sh/capacity-type", spot: "spot", onDemand: "on-demand" },
  { key: "eks.amazonaws.com/capacityType", spot: "SPOT", onDemand: "ON_DEMAND" },
  { key: "cloud.google.com/gke-spot", spot: "true" },
  { key: "kubernetes.azure.com/scalesetpriority", spot: "spot" },
];

export function marketLabels(spot, { market }) {
  const value = spot ? market?.spot : market?.onDemand;
  return value ? { [market.key]: value } : {};
}

export const isSpot = (labels, { market }) => labels[market.key] === market.spot;
export const placeLabels = (zone) => ({ [ZONE]: zone, [REGION]: zone.split("-")[0] });

/** Memory is the nominal size in MiB. Several models differ in one figure only, and two share a type's name. */
export const MODELS = {
  small: { type: "c.small", cpu: 2, memory: 4096, gpus: 0 },
  large: { type: "m.large", cpu: 8, memory: 32768, gpus: 0 },
  roomy: { type: "r.large", cpu: 8, memory: 65536, gpus: 0 },
  gpu: { type: "g.large", cpu: 8, memory: 32768, gpus: 1 },
  gpus: { type: "g.dense", cpu: 8, memory: 32768, gpus: 2 },
  huge: { type: "p.huge", cpu: 16, memory: 65536, gpus: 4 },
  flex2: { type: "e.flex", cpu: 2, memory: 8192, gpus: 0, flexible: true },
  flex8: { type: "e.flex", cpu: 8, memory: 32768, gpus: 0, flexible: true },
};

export const isFixed = (model) => !MODELS[model].flexible;
export const typeOf = (model) => MODELS[model].type;
export const familyOf = (model) => typeOf(model).split(".")[0];

/** As the price list has it. */
export function nominalSize(model, { catalogue }) {
  const { cpu, memory, gpus } = MODELS[model];
  return { cpu, memory, [GPU]: gpus, [WATTS]: catalogue.includes(model) ? 10 * cpu : 0 };
}

/** Firmware and the kernel keep some of the memory. */
export function trueSize(model, setting) {
  const size = nominalSize(model, setting);
  return { ...size, nodes: 1, memory: Math.floor(size.memory * 0.96) };
}

export function trueLabels({ model, zone, team, spot }, setting) {
  return {
    [TYPE]: typeOf(model),
    [setting.familyKey]: familyOf(model),
    ...placeLabels(zone),
    ...marketLabels(spot, setting),
    ...(team && { [TEAM]: team }),
  };
}

/** Whether labels meet the terms of a selector, or the requirements of a NodeClaim. */
export function meets(labels, terms) {
  return terms.every(({ key, operator, values }) => {
    if (operator === "In") return values.includes(labels[key]);
    if (operator === "NotIn") return !values.includes(labels[key]);
    return key in labels === (operator === "Exists");
  });
}

/** Money is in millionths. */
export function quantity(resource, amount) {
  return resource === "memory" ? `${amount}Mi` : String(resource === COST ? amount / 1e6 : amount);
}

/** As in a Node's `status.capacity`. */
export function quantities(size) {
  const texts = {};
  for (const resource in size) if (size[resource] > 0) texts[resource] = quantity(resource, size[resource]);
  return texts;
}

const UNITS = { "": 1, k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40 };

export function amountOf(resource, text) {
  if (resource === COST) return Number(`${text}e6`);
  const [, digits, unit] = /^(\d+)(\w*)$/.exec(text);
  return (Number(digits) * UNITS[unit]) / (resource === "memory" ? UNITS.Mi : 1);
}
