// The arithmetic of one scale-up of Cluster Autoscaler. A group has `id`, `size`, `maxSize`, and its template's
// `labels` and `capacity`.
import { HOSTNAME } from "../../../src/model/names.js";
import { ZONE } from "../builders.js";
import { amountOf, fits, matches, sumOf } from "./packing.js";

/** It knows GPUs only by the value of its provider's label, so a limit on nvidia.com/gpu does not stop it. */
const COUNTED = ["cpu", "memory", "nodes"];

/** How many more nodes of a group the quotas' specs allow. `nodes` include those that are still to come. */
export function allowance(group, quotas, nodes) {
  const rooms = quotas
    .filter(({ selector }) => selects(selector, group.labels))
    .flatMap(({ selector, limits }) => {
      const used = nodes
        .filter(({ labels }) => selects(selector, labels))
        .map(({ capacity }) => ({ ...capacity, nodes: 1 }));
      const one = { ...group.capacity, nodes: 1 };
      return COUNTED.filter((each) => each in limits.resources).map((each) =>
        Math.floor((amountOf(limits.resources[each]) - sumOf(used, each)) / amountOf(one[each])),
      );
    });
  return Math.max(0, Math.min(...rooms));
}

/** How many nodes of a group these pods need, as far as its maximum allows. */
export function estimate(group, pods) {
  const bins = [];
  for (const pod of pods.filter(({ spec }) => matches(spec.nodeSelector, group.labels))) {
    const bin = bins.find((each) => fits([...each, pod], group.capacity));
    if (bin) bin.push(pod);
    else if (fits([pod], group.capacity)) bins.push([pod]);
  }
  return Math.min(bins.length, group.maxSize - group.size);
}

export function areSimilar(one, other) {
  const essence = ({ labels, capacity }) =>
    JSON.stringify(
      [{ ...labels, [ZONE]: "", [HOSTNAME]: "" }, capacity].map((map) => Object.entries(map).sort()),
    );
  return essence(one) === essence(other);
}

/** Lowers each group's share to what the quotas allow. What is cut off goes to no other group in this loop. */
export function cap(shares, quotas, nodes) {
  const counted = [...nodes];
  return shares.flatMap(([group, share]) => {
    const delta = Math.min(share, allowance(group, quotas, counted));
    counted.push(...Array(delta).fill(group));
    return delta > 0 ? [[group, delta]] : [];
  });
}

function selects({ matchLabels, matchExpressions = [] } = {}, labels) {
  const holds = ({ key, operator, values }) =>
    (values ? values.includes(labels[key]) : key in labels) === ["In", "Exists"].includes(operator);
  return matches(matchLabels, labels) && matchExpressions.every(holds);
}
