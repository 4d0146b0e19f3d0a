// What the pretend cloud sells, and the same list in each program's format.
import { GPU, textValues, TYPE, ZONE } from "../../support/builders.js";
import { CAPACITY_TYPE } from "../../support/stand-ins/karpenter.js";
import { BUILT_IN_TYPES } from "./kwok-prices.js";

export const ZONES = ["zone-a", "zone-b", "zone-c"];

function aType(name, cpu, gpus = 0) {
  const capacity = { cpu, memory: `${cpu * 4}Gi`, pods: 110, ...(gpus && { [GPU]: gpus }) };
  return { name, capacity, price: cpu / 20 + gpus };
}

export const CPU_TYPES = [2, 4, 8, 16, 32, 64].map((cpu) => aType(`cpu-${cpu}`, cpu));
/** It has two GPUs, so that a count of nodes cannot pass for a count of GPUs. */
export const GPU_TYPE = aType("gpu-4", 4, 2);
export const LARGE_GPU_TYPE = aType("gpu-4-large", 4, 8);
const MADE_UP_TYPES = [...CPU_TYPES, GPU_TYPE, LARGE_GPU_TYPE];
export const TYPES = [...MADE_UP_TYPES, ...BUILT_IN_TYPES];

export function typeNamed(name) {
  const type = TYPES.find((each) => each.name === name);
  if (!type) throw new Error(`the cloud has no type "${name}"`);
  return type;
}

/** Less is allocatable by what kwok's types keep back, so a machine of 4 CPUs holds 3 pods of one. */
export function sizeOf({ capacity }) {
  const allocatable = { ...capacity, cpu: `${capacity.cpu * 1000 - 100}m` };
  return { capacity: textValues(capacity), allocatable: textValues(allocatable) };
}

export function labelsOf({ name }, zone) {
  return { [TYPE]: name, [ZONE]: zone, "kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux" };
}

/** For `quorate serve --instance-types`. */
export const CATALOGUE = TYPES.map(({ name, capacity }) => ({ name, capacity }));

/** For Karpenter's `--instance-types-file-path`. */
export const KWOK_TYPES = MADE_UP_TYPES.map(({ name, capacity, price }) => ({
  name,
  architecture: "amd64",
  operatingSystems: ["linux"],
  resources: textValues(capacity),
  offerings: ZONES.map((zone) => ({
    Price: price,
    Available: true,
    Requirements: [
      { key: CAPACITY_TYPE, operator: "In", values: ["on-demand"] },
      { key: ZONE, operator: "In", values: [zone] },
    ],
  })),
}));
