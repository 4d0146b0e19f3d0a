// The arithmetic that both autoscalers do on pods and machines. Only CPUs, memory and GPUs are ever short.
import { GPU } from "../builders.js";

const PACKED = ["cpu", "memory", GPU];
const SUFFIXES = {
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: 2 ** 30,
  Ti: 2 ** 40,
};

export function amountOf(quantity = 0) {
  const [, digits, suffix] = /^(-?[\d.]+)(\D*)$/.exec(String(quantity));
  return Number(digits) * (SUFFIXES[suffix] ?? 1);
}

export function sumOf(lists, resource) {
  return lists.reduce((sum, list) => sum + amountOf(list?.[resource]), 0);
}

/** What these pods ask for together. */
export function requestsOf(pods) {
  const lists = pods.map(({ spec }) => spec.containers[0].resources.requests);
  return Object.fromEntries(PACKED.map((each) => [each, sumOf(lists, each)]).filter(([, sum]) => sum > 0));
}

export function fits(pods, allocatable) {
  return Object.entries(requestsOf(pods)).every(([each, sum]) => sum <= amountOf(allocatable[each]));
}

export function matches(selector = {}, labels) {
  return Object.entries(selector).every(([key, value]) => labels[key] === value);
}

/** Those that the scheduler has tried and found no node for. */
export function unschedulable(pods) {
  return pods.filter(
    ({ metadata, spec, status }) =>
      !spec.nodeName &&
      !metadata.deletionTimestamp &&
      status.conditions?.some(({ reason }) => reason === "Unschedulable"),
  );
}

export function podsOn(pods, nodeName) {
  return nodeName ? pods.filter(({ spec }) => spec.nodeName === nodeName) : [];
}

/** Whether a pod that waits would fit on this Node. Neither autoscaler removes such a node. */
export function isAwaited({ metadata, status }, pods) {
  const machine = { ...status, labels: metadata.labels, pods: podsOn(pods, metadata.name) };
  const waiting = pods.filter(({ spec }) => !spec.nodeName);
  return leftOver(waiting, [machine]).length < waiting.length;
}

/** Puts each pod on the first of `machines` with room, and gives the rest. Each has `labels`, `allocatable` and `pods`. */
export function leftOver(pods, machines) {
  const bins = machines.map((machine) => ({ ...machine, pods: [...machine.pods] }));
  return pods.filter((pod) => {
    const bin = bins.find(
      (each) => matches(pod.spec.nodeSelector, each.labels) && fits([...each.pods, pod], each.allocatable),
    );
    bin?.pods.push(pod);
    return !bin;
  });
}
