// What a pod needs of a node, as the scheduler works it out.
import { amountOf, largestOf, type Resources } from "../model/resources.js";
import type { Requirement } from "../model/selector.js";
import type { PodNeeds } from "../explain/pod-obstacles.js";
import { projectRequirement } from "./capacity-quota.js";
import { Field, type JsonObject } from "./fields.js";
import { projectResources } from "./machine.js";

export interface Pod extends PodNeeds {
  readonly namespace: string;
  readonly name: string;
  /** Empty until it is scheduled. */
  readonly nodeName: string;
  /** It has finished or is being deleted. */
  readonly ended: boolean;
  readonly schedulingGates: readonly string[];
}

export function projectPod(object: JsonObject): Pod {
  const root = new Field(object);
  const [metadata, spec] = [root.at("metadata"), root.at("spec")];
  const phase = root.at("status").at("phase").text();
  const gates = spec.at("schedulingGates").items();
  return {
    namespace: metadata.at("namespace").text(),
    name: metadata.at("name").text(),
    nodeName: spec.at("nodeName").text(),
    ended: ["Succeeded", "Failed"].includes(phase) || !metadata.at("deletionTimestamp").missing,
    schedulingGates: gates.map((gate) => gate.at("name").text()),
    requests: podRequests(spec),
    terms: termsOf(spec),
  };
}

function podRequests(spec: Field): Resources {
  const requestsOf = (owner: Field) => projectResources(owner.at("resources").at("requests"));
  // An init container runs beside the sidecars that started before it, and sidecars run until the pod ends.
  let sidecars: Resources = new Map();
  const peaks: Resources[] = [];
  for (const container of spec.at("initContainers").items()) {
    const running = sum([sidecars, requestsOf(container)]);
    if (container.at("restartPolicy").text() === "Always") sidecars = running;
    else peaks.push(running);
  }
  const ofContainers = largestOf([
    ...peaks,
    sum([sidecars, ...spec.at("containers").items().map(requestsOf)]),
  ]);
  // A request of the pod as a whole takes the place of its containers' for that resource.
  return sum([new Map([...ofContainers, ...requestsOf(spec)]), projectResources(spec.at("overhead"))]);
}

function sum(all: readonly Resources[]): Resources {
  const total = new Map<string, bigint>();
  for (const [resource, amount] of all.flatMap((each) => [...each]))
    total.set(resource, amountOf(total, resource) + amount);
  return total;
}

function termsOf(spec: Field): Requirement<string>[][] {
  const always = Array.from(spec.at("nodeSelector").textMap(), ([key, value]) => ({
    key,
    operator: "In",
    values: [value],
  }));
  const required = spec
    .at("affinity")
    .at("nodeAffinity")
    .at("requiredDuringSchedulingIgnoredDuringExecution");
  if (required.missing) return [always];
  const terms = required.at("nodeSelectorTerms").items();
  return terms.flatMap((term) => {
    const onLabels = term.at("matchExpressions").items().map(projectRequirement);
    const onName = term.at("matchFields").items().map(projectRequirement);
    // An empty term matches no node, and one that names its node, as a DaemonSet's does, matches no new one.
    if (onLabels.length + onName.length === 0 || onName.some(({ operator }) => operator === "In")) return [];
    return [[...always, ...onLabels]];
  });
}
